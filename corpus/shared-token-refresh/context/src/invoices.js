export async function loadInvoices(get, ids) {
  const responses = await Promise.all(ids.map((id) => get(`/invoices/${encodeURIComponent(id)}`)));
  return responses.map((response) => {
    if (response.status !== 200) throw new Error(`billing answered ${response.status}`);
    return response.body;
  });
}
