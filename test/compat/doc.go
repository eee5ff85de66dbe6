// Package compat checks that what earlier releases left in accounts still works: properties, physical and
// logical ids, and hand-overs in flight. It also fixes the names of the report's fields and of the metrics.
//
// The files in testdata were written by release 4bc49b8, whose formats every later one has kept, running these
// same stories. Never edit or regenerate one. A release that adds to the contract adds files.
package compat
