export function createPricingClient({ baseUrl, fetch }) {
  return {
    async quote({ sku, currency, tier }) {
      const response = await fetch(`${baseUrl}/quote?${new URLSearchParams({ sku, currency, tier })}`);
      if (!response.ok) throw new Error(`pricing answered ${response.status}`);
      return (await response.json()).cents;
    },
  };
}
