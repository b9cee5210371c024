name: benchmark-shop
params: {site: "http://127.0.0.1:8080"}
source:
  url: "{site}/list/1.html"
  pagination: {type: next_link, selector: a.next}
extract:
  selector: article.product
  fields:
    url: h2 > a::attr(href) | abs_url
  follow:
    field: url
    extract:
      fields:
        title: h1.title
        price: p.price | float
        sku: span.sku
        stock: p.stock | int
        rating: div.rating::attr(data-rating) | float
        tags: ul.tags a.tag | list
        description: div.description > p
key: [url]
runtime: {workers: 32, rate_limit: 0}
