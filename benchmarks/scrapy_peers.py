"""scrapy_peers.py JOB OUT.jsonl URL...: Scrapy spiders for the other jobs, with the baseline's tuned settings."""

import sys

import scrapy
from scrapy.spiders import SitemapSpider

from benchmarks.scrapy_baseline import ShopSpider, crawl


class Api(scrapy.Spider):
    name = "api"

    def parse(self, response):
        data = response.json()["data"]
        if data["next"]:
            yield response.follow(data["next"])
        yield from data["items"]


class Sitemap(SitemapSpider):
    name = "sitemap"
    sitemap_urls = sys.argv[3:]
    parse = ShopSpider.parse_product


class Hosts(ShopSpider):
    custom_settings = {"CONCURRENT_REQUESTS": 400, "CONCURRENT_REQUESTS_PER_DOMAIN": 8}

    def parse(self, response):
        yield from response.follow_all(css="article.product h2 > a::attr(href)", callback=self.parse_product)


class Docs(scrapy.Spider):
    """Picks its own links, which is faster than a LinkExtractor."""

    name = "docs"

    async def start(self):
        for url in self.start_urls:
            yield scrapy.Request(url)

    def parse(self, response):
        for link in {href.partition("#")[0] for href in response.xpath("//a/@href").getall()}:
            if link.endswith(".html") and "//" not in link:
                yield response.follow(link)
        yield {
            "url": response.url,
            "title": " ".join(response.css("head > title::text").get().split()),
            "functions": response.css("dl.py.function > dt::attr(id)").getall(),
        }


if __name__ == "__main__":
    crawl({"api": Api, "sitemap": Sitemap, "hosts": Hosts, "docs": Docs}[sys.argv[1]], sys.argv[3:], sys.argv[2])
