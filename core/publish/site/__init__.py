"""The archive's one static page. `front.front_page` puts its sections together."""
