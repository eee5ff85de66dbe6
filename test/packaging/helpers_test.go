// Package packaging tests what users deploy: the templates, the examples as they
// really synthesize, and the construct as another module gets it.
package packaging

import (
	"bytes"
	"context"
	"io"
	"log"
	"os"
	"os/exec"
	"path/filepath"
	"testing"
	"testing/synctest"

	"github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/bundle"
	"github.com/enisweep/enisweep/internal/handler"
)

const repo = "../.."

// scratch holds what several tests share. None of them runs in parallel.
var scratch string

func TestMain(m *testing.M) {
	var err error
	if scratch, err = os.MkdirTemp("", "packaging"); err != nil {
		log.Fatal(err)
	}
	code := m.Run()
	if err := os.RemoveAll(scratch); err != nil {
		log.Print(err)
	}
	os.Exit(code)
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	data, err := os.ReadFile(filepath.Join(path...))
	check(t, err)
	return string(data)
}

func write(t *testing.T, path, text string) {
	t.Helper()
	check(t, os.MkdirAll(filepath.Dir(path), 0o755))
	check(t, os.WriteFile(path, []byte(text), 0o644))
}

// command returns a command that can neither find credentials nor phone home.
func command(dir string, env []string, args ...string) *exec.Cmd {
	cmd := exec.Command(args[0], args[1:]...)
	cmd.Dir = dir
	cmd.Env = append(cmd.Environ(),
		"AWS_ACCESS_KEY_ID=test", "AWS_SECRET_ACCESS_KEY=test", "AWS_REGION="+awssim.Region, "AWS_DEFAULT_REGION="+awssim.Region,
		"AWS_ENDPOINT_URL=http://127.0.0.1:5555", "AWS_EC2_METADATA_DISABLED=true", "CDK_DISABLE_CLI_TELEMETRY=true",
		"JSII_SILENCE_WARNING_END_OF_LIFE_NODE_VERSION=20", "npm_config_update_notifier=false")
	cmd.Env = append(cmd.Env, env...)
	return cmd
}

// run returns the standard output of a command that must succeed.
func run(t *testing.T, dir string, env []string, args ...string) string {
	t.Helper()
	cmd := command(dir, env, args...)
	var stderr bytes.Buffer
	cmd.Stderr = &stderr
	out, err := cmd.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", args, err, out, stderr.Bytes())
	}
	return string(out)
}

// only returns the one file that matches a pattern.
func only(t *testing.T, pattern ...string) string {
	t.Helper()
	matches, err := filepath.Glob(filepath.Join(pattern...))
	if err != nil || len(matches) != 1 {
		t.Fatalf("%s matches %q: %v", filepath.Join(pattern...), matches, err)
	}
	return matches[0]
}

// once returns a folder that fill has filled, in this test or an earlier one.
func once(name string, fill func(dir string)) string {
	dir := filepath.Join(scratch, name)
	if _, err := os.Stat(dir); err != nil {
		fill(dir)
	}
	return dir
}

// releasedTemplate returns the path of the transform-free template that "make dist" gives.
func releasedTemplate(t *testing.T) string {
	return filepath.Join(once("dist", func(dir string) {
		template, err := bundle.Template(bundle.ZipName(nil), "v1.2.3")
		check(t, err)
		write(t, filepath.Join(dir, "enisweep.yaml"), template)
	}), "enisweep.yaml")
}

// product gives each invocation a handler of its own, as Lambda does when they overlap.
func product(w *awssim.World) awssim.Function {
	return awssim.FunctionFunc(func(ctx context.Context, payload []byte) ([]byte, error) {
		settings, problems := handler.ReadSettings(func(name string) string { return awssim.Environment(ctx)[name] })
		if len(problems) > 0 {
			panic(problems)
		}
		return handler.New(handler.Options{AWS: w.Config(), Transport: w, Log: io.Discard, Settings: settings}).Invoke(ctx, payload)
	})
}

// inWorld runs a test in a simulated account, where the function has only the
// permissions that its template gave it.
func inWorld(t *testing.T, sweepers bool, test func(*testing.T, *awssim.World)) {
	synctest.Test(t, func(t *testing.T) {
		settings := awssim.Defaults()
		settings.NoSweepers, settings.EnforceRole, settings.DetachChecksInstance = !sweepers, true, true
		w := awssim.New(settings)
		defer w.Close()
		w.Install(product(w))
		test(t, w)
		if harm, problems := w.Harm(), w.Problems(); len(harm)+len(problems) > 0 {
			t.Errorf("harm: %v\nproblems: %v", harm, problems)
		}
	})
}

func deploy(t *testing.T, w *awssim.World, spec awssim.StackSpec) *awssim.Stack {
	t.Helper()
	stack, err := w.Deploy(spec)
	check(t, err)
	return stack
}

// deletesOnlyWithSweeper checks that the stack which setUp makes fails to delete
// without its sweepers, and deletes with them without being denied anything.
func deletesOnlyWithSweeper(t *testing.T, setUp func(*testing.T, *awssim.World) *awssim.Stack) {
	for want, sweepers := range map[string]bool{"DELETE_FAILED": false, "DELETE_COMPLETE": true} {
		t.Run(want, func(t *testing.T) {
			inWorld(t, sweepers, func(t *testing.T, w *awssim.World) {
				stack := setUp(t, w)
				if got := stack.Delete(); got != want || len(w.Denied()) > 0 {
					t.Errorf("the stack is %s\nfailures: %v\ndenied: %v", got, stack.Failures(), w.Denied())
				}
			})
		})
	}
}
