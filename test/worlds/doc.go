// Package worlds tears down random stacks in the simulator, with and without
// the sweeper, and holds each result against the five promises. The checks read
// the simulator's ground truth and the answers that CloudFormation got, never
// the sweeper's own verdicts.
//
//	go test ./test/worlds -run TestRandom -v -worlds 2000    # worlds 1 to 2000, and a count of each class
//	go test ./test/worlds -run TestRandom -v -world 1234     # one world again; if it fails, shrunk and with its story
//
// A class that begins with "exception" is a place where a promise does not hold.
// Each has its reason beside the call to excuse that counts it.
//
// A world's number fixes its plan. The sweeper's jitter, and the order of things
// that happen at the same instant, differ from run to run.
package worlds
