// Asks the stockroom at each address, through the package's own exports.
import { isItem as isForSale, ValidationError } from "shop-protocol";
import { isItem, shouldRetry } from "shop-protocol/stock";
import { Client } from "shop-protocol/stock/client";

const answers = [];
for (const address of JSON.parse(process.argv[2])) {
  const client = await new Client(address).connect();
  const { item } = await client.find({ sku: "tea" });
  const refused = await client.find({ sku: 1 }).catch((error) => error instanceof ValidationError);
  answers.push([item.count, isItem(item), isForSale(item), refused, shouldRetry(4001)]);
  await client.close();
}
console.log(JSON.stringify(answers));
