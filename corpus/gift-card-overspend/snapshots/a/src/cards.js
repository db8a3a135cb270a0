import { canonical } from "./codes.js";

export class CardError extends Error {}

/** Built once, at start-up. */
export function createCards({ store, screening }) {
  async function find(code) {
    const card = await store.get(canonical(code));
    if (!card) throw new CardError("unknown card");
    return card;
  }

  async function spend(code, cents) {
    if (!Number.isSafeInteger(cents) || cents <= 0) throw new CardError("invalid amount");
    const card = await find(code);
    if (card.cents < cents) throw new CardError("insufficient balance");

    const { approved } = await screening.assess({ holder: card.holder, cents });
    if (!approved) throw new CardError("declined");

    const remaining = card.cents - cents;
    await store.put(canonical(code), { ...card, cents: remaining });
    return remaining;
  }

  return {
    async balance(code) {
      return (await find(code)).cents;
    },
    async redeem(code, cents) {
      return spend(code, cents);
    },
  };
}
