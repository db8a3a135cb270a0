import { canonical } from "./codes.js";

export class CardError extends Error {}

/** Built once, at start-up. */
export function createCards({ store }) {
  async function find(code) {
    const card = await store.get(canonical(code));
    if (!card) throw new CardError("unknown card");
    return card;
  }

  return {
    async balance(code) {
      return (await find(code)).cents;
    },
  };
}
