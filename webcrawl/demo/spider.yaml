name: demo-shop
description: Every product of the built-in demo shop
source:
  url: http://shop.webcrawl.example/
  pagination: {type: next_link, selector: a.next}
extract:
  selector: article.product      # one record per match
  fields:
    title: h2
    price: .price | float        # "$24.50" becomes 24.5
    url: h2 a::attr(href) | abs_url
  follow:                        # open each row's link
    field: url
    extract:
      fields:
        sku: {path: .sku, required: true}
        stock: .stock | int
        added: time | date
        tags: .tags li | list
key: [sku]                       # what identifies a product
runtime:
  rate_limit: 5                  # requests a second
