<?xml version="1.0" encoding="UTF-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>urn:uuid:194b32e1-406c-5bfc-8bf2-0fa8d9ff3086</id>
  <title>llm-archive: what changed</title>
  <updated>2027-01-02T00:00:00Z</updated>
  <link href="index.html" />
  <link rel="self" href="feed.xml" />
  <author>
    <name>llm-archive</name>
  </author>
</feed>
