// `node node_graphql.cjs graphql-ws|yoga|mercurius`: serves the test schema on a free port, and prints the URL.
const { once } = require("node:events");
const { createServer } = require("node:http");
const { setTimeout: sleep } = require("node:timers/promises");

const connectionInitWaitTimeout = 2000;
const typeDefs = "type Query { hello: String, slow: String } type Subscription { count(to: Int!): Int, forever: Int }";

async function* count({ to }) {
  for (let count = 1; count <= to; count++) yield { count };
}

async function* forever() {
  for (;;) yield await sleep(50, { forever: 1 });
}

const Query = { hello: () => "world", slow: () => sleep(1000, "late") };
const resolvers = {
  Query,
  Subscription: { count: { subscribe: (_, args) => count(args) }, forever: { subscribe: forever } },
};

async function listen(server, options) {
  const { WebSocketServer } = require("ws");
  const { useServer } = require("graphql-ws/use/ws");
  useServer({ ...options, connectionInitWaitTimeout }, new WebSocketServer({ server, path: "/graphql" }));
  await once(server.listen(0, "127.0.0.1"), "listening");
  return server;
}

const servers = {
  "graphql-ws"() {
    const schema = require("graphql").buildSchema(typeDefs);
    return listen(createServer(), { schema, roots: { query: Query, subscription: { count, forever } } });
  },

  yoga() {
    const { createSchema, createYoga } = require("graphql-yoga");
    const yoga = createYoga({ schema: createSchema({ typeDefs, resolvers }) });
    return listen(createServer(yoga), {
      execute: (args) => args.rootValue.execute(args),
      subscribe: (args) => args.rootValue.subscribe(args),
      async onSubscribe(context, _id, params) {
        const { schema, parse, validate, contextFactory, execute, subscribe } = yoga.getEnveloped({
          ...context,
          req: context.extra.request,
          params,
        });
        const document = parse(params.query);
        const errors = validate(schema, document);
        if (errors.length) return errors;
        return {
          schema,
          document,
          operationName: params.operationName,
          variableValues: params.variables,
          contextValue: await contextFactory(),
          rootValue: { execute, subscribe },
        };
      },
    });
  },

  async mercurius() {
    const app = require("fastify")();
    app.register(require("mercurius"), { schema: typeDefs, resolvers, subscription: { fullWsTransport: true } });
    await app.listen({ port: 0, host: "127.0.0.1" });
    return app.server;
  },
};

servers[process.argv[2]]().then((server) => console.log(`ws://127.0.0.1:${server.address().port}/graphql`));
