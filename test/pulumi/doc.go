// Package pulumi runs the real Pulumi, which PULUMI names, under "enisweep run" and against the simulator.
// Its AWS provider and its language are the stand-ins of tools/pulumi, which must be in the same folder.
package pulumi
