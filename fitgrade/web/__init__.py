"""A course's site: the students' portal and the staff's pages, in one process.

`app.create_app` builds it from a `site.Site`, and `server.serve` runs it. To add pages:

- Write a Flask blueprint, and put `access.allow` or `access.public` on each of its routes.
- Register it in `create_app`. `guards.open_to_other_sites` lets an LMS post to it and frame it.
- Render with `rendering.render`, from a template that extends ``base.html``.
- Add background work with ``site.workers.add``.
"""
