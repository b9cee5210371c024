name: benchmark-shop-xpath
params: {site: "http://127.0.0.1:8080"}
source:
  url: "{site}/list/1.html"
  pagination: {type: next_link, selector: '//a[@class="next"]'}
extract:
  selector: //article[@class="product"]
  fields:
    url: ./h2/a/@href | abs_url
  follow:
    field: url
    extract:
      fields:
        title: //h1[@class="title"]
        price: //p[@class="price"] | float
        sku: //span[@class="sku"]
        stock: //p[@class="stock"] | int
        rating: //div[@class="rating"]/@data-rating | float
        tags: //ul[@class="tags"]//a | list
        description: //div[@class="description"]/p
key: [url]
runtime: {workers: 32, rate_limit: 0}
