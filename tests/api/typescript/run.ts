import createClient from "openapi-fetch";
import type { paths } from "./webcrawl.js";

declare const process: { argv: string[] };
const [baseUrl, token, url] = process.argv.slice(2);
const api = createClient<paths>({ baseUrl, headers: { Authorization: `Bearer ${token}` } });

const { data: spider, error } = await api.POST("/spiders/", {
  body: {
    rules: {
      name: "typed",
      params: { q: "lamp" },
      source: { url: `${url}?q={q}` },
      extract: { selector: "li", fields: { name: "a" } },
    },
  },
});
if (!spider) throw new Error(error.detail);

const { data: run } = await api.POST("/spiders/{name}/runs/", {
  params: { path: { name: spider.name }, query: { wait: 60 }, header: { "Idempotency-Key": "typed" } },
  body: { params: { q: "kettle" } },
});
const { data: items } = await api.GET("/runs/{run_id}/items/", { params: { path: { run_id: run!.id } } });
if (typeof items !== "object") throw new Error("Only `format` makes a file of the items.");
const missing = await api.GET("/spiders/{name}/", { params: { path: { name: "none" } } });

const count: number = run!.counts.items;
console.log(JSON.stringify([run!.state, count, items.results.map((item) => item.data), missing.error?.errors.length]));

// The types must refuse these, or they say nothing.
export function mistakes() {
  // @ts-expect-error
  api.POST("/spiders/", { body: { rules: { source: { url: 5 }, extract: { fields: {} } } } });
  // @ts-expect-error
  api.GET("/runs/", { params: { query: { state: "done" } } });
  // @ts-expect-error
  run!.counts.pages;
}
