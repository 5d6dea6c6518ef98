# The projects of the adoption benchmark, each with a real fix that came with a test.
# They were chosen by toolchain and size, before any was run. None may be swapped for an easier one.
pallets/markupsafe: {toolchain: "pytest, a C extension", fix: 8cb1691}
theskumar/python-dotenv: {toolchain: pytest, fix: bca6644}
un33k/python-slugify: {toolchain: unittest, fix: e52c35e}
PyCQA/pyflakes: {toolchain: unittest, fix: e19886e}
jazzband/django-model-utils: {toolchain: "Django, Postgres", fix: d0adc97}
jazzband/django-taggit: {toolchain: Django, fix: c6c7bb2}
# The fixes first chosen for this and for JSON-java, cb3346f and 510a03a, change what tests expect, so they
# can only be `suspect`. Each now has the latest fix that only adds to its tests.
fastify/fastify-cookie: {toolchain: tap, fix: fbed571}
bombshell-dev/clack: {toolchain: "Vitest, a workspace", fix: 336495a}
unjs/pathe: {toolchain: Vitest, fix: e78663c}
af/envalid: {toolchain: Jest, fix: "53f54e9"}
expressjs/morgan: {toolchain: Mocha, fix: "e329663"}
go-chi/chi: {toolchain: Go, fix: 4ef87ea}
spf13/cast: {toolchain: Go, fix: 1b425f3}
bsm/redislock: {toolchain: "Go, Redis", fix: 76760bd}
Stebalien/tempfile: {toolchain: Cargo, fix: 2632fb9}
tokio-rs/slab: {toolchain: Cargo, fix: 2d65c51}
stleary/JSON-java: {toolchain: Maven, fix: 995fb84}
zafarkhaja/jsemver: {toolchain: Maven, fix: "6614896"}
maxmind/libmaxminddb: {toolchain: "CMake, submodules", fix: 712cd42}
DaveGamble/cJSON: {toolchain: CMake, fix: a78d975}
# Added later, since fastify-cookie did not yet use this runner. It has no fix since, so this is a feature.
fastify/fastify-cors: {toolchain: node, fix: aeb6a48}
