/** One instance serves every request. */
export function createPrices({ client }) {
  return {
    unitPrice(sku, shopper) {
      return client.quote({ sku, ...shopper });
    },
  };
}
