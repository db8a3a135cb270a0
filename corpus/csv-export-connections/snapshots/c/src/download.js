import { csvLine } from "./csv.js";
import { streamOrders } from "./orders.js";

/** The server aborts the response if this rejects. Writes after a close are ignored. */
export async function downloadOrders(pool, accountId, response) {
  await response.write(csvLine(["id", "item", "cents"]));
  for await (const order of streamOrders(pool, accountId)) {
    if (response.closed) break;
    await response.write(csvLine([order.id, order.item, order.cents]));
  }
  response.end();
}
