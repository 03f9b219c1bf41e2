sessionwire: 1
name: shop
version: 1.0.0
description: A counter for customers, and a back door for the stockroom.
transport: {kind: websocket, path: /ws}
capabilities:
  counter: {required: true, description: What customers use.}
  stock:
    description: What the stockroom uses.
    transport: {kind: websocket, path: /stock, encoding: cbor, also: [unix, tcp], discriminator: op}
capability: counter

parameters:
  sku: {description: Something that is in stock., default: tea}
patience: 5s

types:
  Item:
    description: Something for sale.
    fields: {label: string}
commands:
  find:
    description: Look an item up.
    fields: {id: string}
events:
  found:
    description: The answer.
    fields: {id: string, item: Item}
replies:
  found: {to: find, by: found, match: id}
