/** A shopper is `{ currency, tier }`; the tier is "retail" or "trade". */
export async function cartTotal(prices, shopper, lines) {
  const amounts = await Promise.all(
    lines.map(async ({ sku, quantity }) => quantity * (await prices.unitPrice(sku, shopper))),
  );
  return { currency: shopper.currency, cents: amounts.reduce((sum, cents) => sum + cents, 0) };
}
