import { CardError } from "./cards.js";

async function respond(action) {
  try {
    return { status: 200, body: await action() };
  } catch (error) {
    if (error instanceof CardError) return { status: 422, body: { error: error.message } };
    throw error;
  }
}

export function createRoutes(cards) {
  return {
    "GET /cards/:code": ({ params }) =>
      respond(async () => ({ cents: await cards.balance(params.code) })),
    "POST /cards/:code/redemptions": ({ params, body }) =>
      respond(async () => ({ cents: await cards.redeem(params.code, body?.cents) })),
  };
}
