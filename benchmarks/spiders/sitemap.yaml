params: {site: "http://127.0.0.1:8080"}
source: {type: sitemap, url: "{site}/sitemap.xml"}
extract:
  fields:
    url: page:url
    title: h1.title
    price: p.price | float
    sku: span.sku
    stock: p.stock | int
    rating: div.rating::attr(data-rating) | float
    tags: ul.tags a.tag | list
    description: div.description > p
runtime: {workers: 32, rate_limit: 0}
