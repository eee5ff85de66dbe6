// Package worlds tears down random stacks in the simulator, with and without the sweeper, and holds
// each result against the five promises. The checks read the simulator's ground truth, the answers
// that CloudFormation got and the function's public report. They share no code with the product.
// In some worlds the simulator's Terraform deletes the resources instead, alone and under "enisweep run".
//
//	go test ./test/worlds -run TestRandom -v -worlds 2000   # worlds 1 to 2000, and their figures
//	go test ./test/worlds -run TestRandom -v -world 1234    # one world again, with what happened in it
//
// With -world, -calls adds every call and the whole log, and -shrink simplifies a world that fails.
// A world's number fixes everything in it, including jitter and the order of simultaneous events.
//
// judge_test.go names every check, and exceptions_test.go every cause for which one may fail.
package worlds
