params: {site: "http://127.0.0.1:8080"}
source:
  type: api
  url: "{site}/api/1.json"
  pagination: {type: next_link, selector: $.data.next}
extract:
  root: data.items
  fields: {url: url, title: title, price: price, sku: sku, stock: stock, rating: rating, tags: tags, description: description}
key: [url]
runtime: {workers: 32, rate_limit: 0}
