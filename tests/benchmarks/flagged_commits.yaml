# The real commits to which the proof's objection is right, and why. These are model-labelled.
# coverage.py or `go test -cover` confirms each line that is called untested.
humanize bde649f: It changes a line that no test executes.
cachetools 18e5930: It changes what `cache_key` takes, and rewrites two tests for that.
boltons 673e010: Two lines of the new function have no test.
boltons 289edfc: It changes how arguments are forwarded, rewrites three tests and removes ten.
boltons 7b577b0: It keeps anchor lines that a test expected to be dropped.
content-disposition fad11ba: The first extended parameter now wins, and tests expected the last.
content-disposition 3d217fb: It replaces a test with one that expects another result.
content-disposition 3190b76: It changes the output for names that are not ASCII, and those tests.
pflag 9912b67: Two new lines have no test.
pflag 00f25b9: It changes error messages that two tests expect.
pflag a165e4b: A new line has no test.
semver c4a2d7e: It changes error messages that two tests expect.
semver ebda872: It accepts versions that tests expected to be refused.
semver 5f491cf: Three new lines have no test.
go-humanize 463a095: It breaks TestVeryVeryBigBytes.
strsim-rs 20e3bdd: It changes scores that two tests expect.
strsim-rs f6a7593: It breaks jaro_winkler_very_long_prefix.
