capability: stock

types:
  Item:
    description: Something on a shelf.
    strict: true
    fields:
      sku: {type: string, pattern: "^[a-z]+$"}
      count: {type: integer, minimum: 0}
    checks: [self.count < 1000]
commands:
  find:
    description: Count what is on the shelf.
    fields: {id: integer, sku: string}
events:
  found:
    description: The count.
    fields: {id: integer, item: Item}
close_codes:
  4001: {name: stocktaking, description: The shelves are being counted., anytime: true}
replies:
  found: {to: find, by: found, match: id}
rules:
  stock.has_some:
    text: What is in stock has a count.
    scenario:
      - send: find
        with: {sku: "${params.sku}"}
      - assert: reply.item.count > 0
