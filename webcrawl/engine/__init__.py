"""The crawl loop and all that lies between it and a site. It is handed its spider and its frontier."""
