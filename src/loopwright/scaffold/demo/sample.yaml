# The sample repository, by path.
loop.yaml: |
  version: 1
  verify: ["python3 tests/run.py {junit}"]
  budget: {task_usd: 1, day_usd: 3}
  attempts: 1
  loops:
    issue-queue: {level: L2}

gate.yaml: |
  version: 1
  denylist: ["**/auth/**"]
  maxFiles: 10

shop/prices.py: |
  import re


  def parse_cents(text):
      """'12.50' -> 1250"""
      if not re.fullmatch(r"\d+(\.\d\d)?", text):
          raise ValueError(f"not a price: {text}")
      whole, _, cents = text.partition(".")
      return int(whole) * 100 + int(cents or 0)


  def split_bill(cents, people):
      """Each person's share, in cents."""
      return [cents // people] * people

shop/auth/session.py: |
  LIFETIME_MINUTES = 30

tests/test_prices.py: |
  import unittest

  from shop.prices import parse_cents, split_bill


  class Prices(unittest.TestCase):
      def test_parses_cents(self):
          self.assertEqual(parse_cents("12.50"), 1250)

      def test_refuses_a_decimal_comma(self):
          self.assertRaises(ValueError, parse_cents, "12,50")

      def test_splits_evenly(self):
          self.assertEqual(split_bill(900, 3), [300, 300, 300])

tests/run.py: |
  """Run the tests, and write JUnit XML to the file named."""

  import sys
  import unittest
  from xml.etree import ElementTree as xml

  sys.path.insert(0, ".")


  def cases(suite):
      for test in suite:
          yield from cases(test) if isinstance(test, unittest.TestSuite) else [test]


  suite = unittest.defaultTestLoader.discover("tests")
  names = [test.id() for test in cases(suite)]
  result = unittest.TextTestRunner().run(suite)
  marks = {test.id(): "failure" for test, _ in result.failures + result.errors}
  marks.update({test.id(): "skipped" for test, _ in result.skipped})
  report = xml.Element("testsuite")
  for name in names:
      case = xml.SubElement(report, "testcase", name=name)
      if name in marks:
          xml.SubElement(case, marks[name])
  xml.ElementTree(report).write(sys.argv[1])
  sys.exit(not result.wasSuccessful())

.claude/tasks/TASK-1.md: |
  # Splitting a bill loses cents

  `split_bill(1000, 3)` gives `[333, 333, 333]`, which is a cent short. The shares should add up to the bill.

.claude/tasks/TASK-2.md: |
  # Accept thousands separators in prices

  `parse_cents("1,200.00")` should give 120000.

.claude/tasks/TASK-3.md: |
  # Keep people signed in for an hour

  Sessions end after 30 minutes. Make it 60.
