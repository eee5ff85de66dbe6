// Package awssim simulates the part of AWS that enisweep calls, for tests and the demo.
//
// A [World] speaks the real wire protocols, so its clients are the real SDK's. It is an
// http.RoundTripper, for use under testing/synctest, and an http.Handler. It holds a
// network, [Owner]s of network interfaces, a CloudFormation that deploys real templates,
// and a Lambda service that runs the function under test. It knows what is alive and
// what is meant to be deleted, and from that alone records each harmful [Write].
//
// It imports nothing of the product. docs/simulator.md is the guide, and the package's
// example is a whole scenario.
package awssim
