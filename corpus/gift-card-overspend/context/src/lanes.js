/** Returns a function that runs jobs with equal keys one after another. */
export function createLanes() {
  const tails = new Map();
  return function inLane(key, job) {
    const result = (tails.get(key) ?? Promise.resolve()).then(job);
    const tail = result
      .catch(() => {})
      .then(() => {
        if (tails.get(key) === tail) tails.delete(key);
      });
    tails.set(key, tail);
    return result;
  };
}
