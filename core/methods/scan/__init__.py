"""The scan's method, in the order of its work.

records     the shapes of a protocol and a result; `migration` opens the first format, and `admission` checks one
prompts     from a case and a variant to a request
reading     from a reply to a decision, with `answers` to find it in a text
decisions   whether two decisions differ, by the canonical `values` of their fields
trials      the rounds; `replies` holds what they brought, and `settling` puts that on the originals' terms
verdict     what the replies show of one kind of edit, by the exact tests of `chance`
result      the record of figures; `leanings` adds which way decisions moved
"""
