// What the service says it can do. The page's forms are made from this.

import { call } from "./client.js";

/** `methods` as `/v1/methods` lists them; JSON Schemas of `prepare` and of the `reading` options. */
export const catalog = {};

export async function loadCatalog() {
  if (catalog.methods) return;
  const [{ items }, api] = await Promise.all([call("/v1/methods"), call("/openapi.json")]);
  const options = api.paths["/v1/datasets"].post.parameters.filter(({ name }) => name !== "name");
  Object.assign(catalog, {
    methods: items,
    prepare: api.components.schemas.Prepare,
    reading: { properties: Object.fromEntries(options.map(({ name, schema }) => [name, schema])) },
  });
}

export const methodNamed = (name) => catalog.methods.find((method) => method.name === name);

export const kindOf = (job) => methodNamed(job.method).kind;
