# A report for each real past fix that a trial uses, by project and commit. A model wrote them from the fixes, as a user
# would: with the symptom, and with any wording that the fix's own tests demand.
checker:
  humanize:
    823ad60: |
      naturalsize(999999) gives "1000.0 kB"

      I expected "1.0 MB". When rounding reaches the base, the next unit should be used.
    7574e0c: |
      metric(999.9, "V") gives "1000 V"

      With a precision of 3 that should read "1.00 kV". When rounding reaches 1000, it should carry to the next prefix.
  cachetools:
    57d2e48: |
      create_autospec warns on a class with @cachedmethod

      `unittest.mock.create_autospec(MyClass, instance=True)` emits a DeprecationWarning about class methods, though the
      class has only ordinary cached methods. Looking at the method through the class should not warn or fail.
  ufo:
    eb29945: |
      withBase and withoutBase match half a path segment

      `withBase("/admin-dashboard", "/admin/")` returns "/admin-dashboard", as if it had the base already. I expected
      "/admin/admin-dashboard". `withoutBase` cuts the same input down to "/-dashboard".
    62199a0: |
      withProtocol mishandles protocol-relative URLs

      `withProtocol("//example.com", "https://")` returns "https:////example.com". I expected "https://example.com".
    229e83e: |
      parseURL drops a slash before "t:"

      The pathname of "https://test.com/t:est" is "t:est", and should be "/t:est". It seems to be taken for a Windows
      drive letter, which only makes sense for files.
  pflag:
    298bcdf: |
      UintSlice refuses hexadecimal

      `--n=0x10` works for a Uint flag, but `--ns=0x1,0x2,0x10` fails for a UintSlice. They should read numbers alike.
    ed81e5b: |
      GetIP fails for a flag whose default is nil

      After `f.IPVar(&addr, "address", nil, "")`, `f.GetIP("address")` returns an error about converting "<nil>".
      I expected a nil IP and no error.
  go-humanize:
    9ec74ab: |
      SIWithDigits(20, 0, "U") gives "2 U"

      Zeros are stripped from whole numbers. `FtoaWithDigits(20.0, 0)` gives "2" too, and should give "20".
    402bd47: |
      BigComma changes its argument

      Calling `BigComma(value)` twice with the same big.Int gives two different results. It should leave the value alone.
maker:
  humanize:
    c2c410c: |
      fractional(-1.3) has two minus signs

      It gives "-1 -3/10". I expected "-1 3/10".
  ufo:
    7959de5: |
      parseFilename throws without options

      `parseFilename("/path/to/filename.ext")` throws a TypeError, although the README calls it that way.
  semver:
    71f2b39: |
      Incrementing the largest version number wraps to 0

      `IncPatch` on 1.2.18446744073709551615 silently gives 1.2.0, a lower version. These methods return no error, so I
      would rather have a panic than a wrong answer.
  content-disposition:
    862e437: |
      Malformed percent-encoding is accepted for ISO-8859-1

      For `attachment; filename="invoice.pdf"; filename*=ISO-8859-1''report%2`, `parse` gives the filename "report%2".
      With UTF-8 a malformed value is not decoded, and the plain filename is used. Both should behave that way.
  tomli:
    9eb2125: |
      TOML 1.1: seconds are optional

      TOML 1.1 lets a time or date-time leave out its seconds, as in `t = 07:32` and `dt = 2025-04-18T20:05`. They are
      then 0. Both raise TOMLDecodeError today.
  cachetools:
    18e5930: |
      cache_key of a cached method is awkward to use

      With `@cached`, `f.cache_key(42)` gives the key under which `f(42)` is cached. With `@cachedmethod`,
      `obj.get.cache_key(42)` takes 42 for self and gives the wrong key, so I cannot remove one entry. It should take
      the same arguments as the bound method. Please document it too.
  pflag:
    00f25b9: |
      Parse errors show strconv's internals to end users

      My users see: `invalid argument "x" for "--bool" flag: strconv.ParseBool: parsing "x": invalid syntax`.
      For single-valued flags of every size, please end the message with one of these instead. Slices and maps can stay.

      - `must be true or false`
      - `must be an integer`
      - `must be a non-negative integer`
      - `must be a number`
      - `must be a duration like "30s" or "5m"`
  boltons:
    814a5a7: |
      Six crashes and hangs on edge cases

      1. `Table.to_text()` crashes on an empty table (should be ""), on `None` headers, with no headers, and with fewer
         headers than columns. `to_html` copes with these, and text should treat them the same way.
      2. `isoparse("1970-01-01T00:00:00.851")` reads 851 microseconds, not 851000. Digits past the sixth can be cut off.
      3. `daterange` never ends when the step does not advance, such as 0 or `(0, 1, -31)` from January 1st. That should
         be a ValueError. A step that points away from `stop` should yield nothing, like `range`.
      4. `MultiReplace({})` raises KeyError, and should change nothing.
      5. `JSONLIterator` hangs when `rel_seek` lands in a last line with no newline, and for a negative `rel_seek`,
         which should count from the end.
      6. `xfrange(5, 0, step=-1.25)` yields nothing. It should always agree with `frange`.
