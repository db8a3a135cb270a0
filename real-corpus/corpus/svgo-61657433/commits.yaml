format: 1
url: https://github.com/svg/svgo
base: c6254eb45d091b3e20849a16cbc31182449bbc81
head: 61657433e161b6e5de61d470ac34e302b3aa297b
fixes:
- commit: 9e578b515a6b23e6ab4bd41f7b28e2655d3bd110
  defect: cursor-after-closepath
  evidence: proved
  code:
  - plugins/_applyTransforms.js
  tests:
  - test/plugins/convertPathData.25.svg
digests:
  base: 14c5af2f3220ca045a3abb921fff540a43743aff1765b1ec774c14263da4a0fb
  a: dd0342de95895cb7eda03036445bb4a2cf26154cce81ddfde9568f466620c9fb
  b: 0735a4d5fd4be792bdda3997698e9957b186f7ad3f430b6d038c773b8a92a857
