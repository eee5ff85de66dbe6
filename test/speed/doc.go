// Package speed measures the function against its targets, in simulated AWS and
// virtual time. The figures depend on the simulator's latency and rate limits, and
// not on the machine. A missed target is printed, and fails nothing.
//
//	go test ./test/speed -v -measure
package speed
