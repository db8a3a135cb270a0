//! What a file's path says of it: whether it is a test, prose or a part of the program.

use std::sync::LazyLock;

use regex::Regex;

use super::pattern;

pub fn is_test(path: &str) -> bool {
    static TEST: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (^|/) (?i: tests? | specs? | __tests__ | __snapshots__ | __mocks__ | testdata | fixtures | e2e ) /
            | \.Tests?/
            | (^|/) conftest\.py $",
        )
    });
    TEST.is_match(path) || is_named_as_test(path)
}

/// Whether test runners would pick the file up by its own name.
pub fn is_named_as_test(path: &str) -> bool {
    static NAME: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (^|/) ( test[_-][^/]* | tests?\.\w+ ) $
            | [._-] (tests?|spec|unittest) \.\w+ $
            | [a-z0-9] (Tests?|Spec) \.(java|kt|scala|cs|swift|php) $",
        )
    });
    // A package's own `test.py` is a library for testing with, which pytest does not collect.
    NAME.is_match(path) && !(path.ends_with("/test.py") && !path.contains("tests/") && !path.contains("test/"))
}

/// Whether it is what tests need, such as data or a helper, and no test itself.
pub fn is_test_support(path: &str) -> bool {
    static SUPPORT: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) (^|/) (__snapshots__ | __mocks__ | testdata | fixtures | support | helpers? | common | testenv) /
            | (^|/) (helpers? | utils? | setup) \.\w+ $
            | \.(json|ya?ml|toml|xml|html|txt|csv|snap|golden|out|cfg|ini|md|rst|opts|png) $ | (^|/)\.[^/]* $",
        )
    });
    // unittest collects `test*.py`, with no underscore.
    static UNITTEST: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|/)test[^/]*\.py$"));
    static SHARED: LazyLock<Regex> = LazyLock::new(|| pattern(r"(^|/)test(ing|utils?|helpers?|lib|cases?|base)\.py$"));
    let is_collected = is_named_as_test(path) || UNITTEST.is_match(path) && !SHARED.is_match(path);
    SUPPORT.is_match(path) || (path.ends_with(".py") || path.ends_with(".go")) && !is_collected
}

pub fn is_prose(path: &str) -> bool {
    static PROSE: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?ix) \.(md|markdown|mdx|rst|adoc|rdoc|1) $
            | (^|/) (change[-_]?log|changes|history|news|release[-_]?notes|releases|readme|authors|contributors|thanks)
              (\.txt)? $
            | (^|/) (\.changeset|changelogs?|changelog\.d|news\.d|newsfragments|release[-_]?notes) /
            | (^|/) (docs?|changes|news) / .* \.txt $",
        )
    });
    PROSE.is_match(path)
}

/// Whether a file could hold a defect that a reviewer would point at: it is no prose and no lock file.
pub fn is_code(path: &str) -> bool {
    !is_prose(path) && ![".lock", "-lock.json", "-lock.yaml", "go.sum"].iter().any(|ending| path.ends_with(ending))
}

/// Whether it is a part of the program itself, and not of its tests, examples, packaging or settings.
pub fn is_program(path: &str) -> bool {
    static AROUND: LazyLock<Regex> = LazyLock::new(|| {
        pattern(
            r"(?x) ^(docs?|examples?|bench(es|marks?)?|ci|artwork)/ | (^|/)\.
            | \.(ya?ml|toml|cfg|ini|json|txt|in|png|svg) $ | ^(setup\.py|Makefile|LICENSE.*) $",
        )
    });
    is_code(path) && !is_test(path) && !AROUND.is_match(path)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn tests_are_known_by_the_conventions_of_common_languages() {
        let tests = "tests/a.rs src/x/tests.rs a/test_b.py conftest.py a_test.go a.spec.ts a.test.js \
                     spec/a_spec.rb src/FooTest.java Shop.Tests/A.cs pkg/testdata/in.json";
        tests.split_whitespace().for_each(|path| assert!(is_test(path), "{path}"));
        let others = "src/latest.py contest/a.js src/Latest.java attest.go src/spec.rs src/testing.py src/web/test.py";
        others.split_whitespace().for_each(|path| assert!(!is_test(path), "{path}"));
        assert_eq!(
            ["tests/testlist.py", "tests/testutils.py", "tests/data.py"].map(is_test_support),
            [false, true, true]
        );
    }
}
