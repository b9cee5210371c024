import webcrawl


class Shop(webcrawl.Spider):
    params = {"site": "http://127.0.0.1:8080"}
    runtime = {"workers": 32, "rate_limit": 0}
    key = ["url"]

    def start_requests(self):
        yield webcrawl.Request(f"{self.params['site']}/list/1.html")

    def parse(self, response):
        yield from response.follow_all(css="a.next::attr(href)", priority=1)
        yield from response.follow_all(css="article.product h2 > a::attr(href)", callback=self.parse_product)

    def parse_product(self, response):
        css = response.css
        yield {
            "url": response.url,
            "title": css("h1.title::text").get(),
            "price": float(css("p.price::text").get().lstrip("$").replace(",", "")),
            "sku": css("span.sku::text").get(),
            "stock": int(css("p.stock::text").get().split()[0]),
            "rating": float(css("div.rating::attr(data-rating)").get()),
            "tags": css("ul.tags a.tag::text").getall(),
            "description": css("div.description > p::text").get(),
        }
