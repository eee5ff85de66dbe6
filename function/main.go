// Command function is enisweep's Lambda function. Build it as bootstrap.
package main

import (
	"context"
	"log/slog"
	"os"
	"runtime/debug"
	"strconv"
	"strings"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/config"

	"github.com/enisweep/enisweep/internal/handler"
)

func main() {
	// The function has 128 MB, which Go's collector does not know, and spends its time waiting.
	debug.SetMemoryLimit(90 << 20)
	debug.SetGCPercent(30)
	log := slog.New(slog.NewJSONHandler(os.Stdout, nil))
	cfg, err := config.LoadDefaultConfig(context.Background())
	if err != nil {
		// Without a configuration every call fails, and CloudFormation still gets its answer.
		log.Error("could not load the AWS configuration", "error", err.Error())
	}
	directApply := true
	if value := strings.TrimSpace(os.Getenv("ENISWEEP_DIRECT_APPLY")); value != "" {
		if directApply, err = strconv.ParseBool(value); err != nil {
			log.Error("ENISWEEP_DIRECT_APPLY is neither true nor false, so it counts as false", "value", value)
		}
	}
	lambda.Start(handler.New(handler.Options{AWS: cfg, Log: os.Stdout, DirectApply: directApply}))
}
