package main

import (
	"errors"
	"flag"
	"log"
	"net/http"
	"net/http/httptest"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"

	"github.com/enisweep/enisweep/internal/awssim"
)

var (
	binDir string
	update = flag.Bool("update", false, "rewrite the capture in README.md")
)

// TestMain builds the binary as a release does.
func TestMain(m *testing.M) {
	// The scripts spend their time waiting, not computing.
	_ = flag.Set("test.parallel", "32")
	var err error
	if binDir, err = os.MkdirTemp("", "enisweep"); err != nil {
		log.Fatal(err)
	}
	code := 1
	if out, err := exec.Command("go", "build", "-ldflags", "-s -w -X main.version=v1.2.3", "-o", binDir+string(os.PathSeparator), ".").CombinedOutput(); err != nil {
		log.Printf("%v\n%s", err, out)
	} else {
		code = m.Run()
	}
	if err := os.RemoveAll(binDir); err != nil {
		log.Print(err)
	}
	os.Exit(code)
}

// account is a simulated account on loopback.
type account struct {
	*awssim.World
	stack *awssim.Stack
	env   map[string]string // what a process needs to reach it, and the ids that scripts use
}

func newAccount(cleanup func(func())) *account {
	settings := awssim.Quick()
	settings.RetryWindow = 0
	a := &account{World: awssim.New(settings)}
	server := httptest.NewServer(a)
	cleanup(func() { a.Close(); server.Close() })
	a.env = map[string]string{
		"AWS_ENDPOINT_URL": server.URL, "AWS_EC2_METADATA_DISABLED": "true", "AWS_REGION": awssim.Region,
		"AWS_ACCESS_KEY_ID": "test", "AWS_SECRET_ACCESS_KEY": "test",
	}
	return a
}

// ServeHTTP adds to the simulator, which checks no credentials, the answers of STS to bad ones.
func (a *account) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	for key, code := range map[string]string{"expired": "ExpiredToken", "unknown": "InvalidClientTokenId", "mistyped": "SignatureDoesNotMatch"} {
		if strings.Contains(r.Header.Get("Authorization"), "Credential="+key+"/") {
			http.Error(w, "<ErrorResponse><Error><Code>"+code+"</Code><Message>No.</Message></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
	}
	a.World.ServeHTTP(w, r)
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir: "testdata", RequireExplicitExec: true, Cmds: commands,
		Setup: func(env *testscript.Env) error {
			a := newAccount(env.Defer)
			env.Defer(func() {
				if harm, problems := a.Harm(), a.Problems(); len(harm)+len(problems) > 0 {
					env.T().Fatal("harm: ", harm, " problems: ", problems)
				}
			})
			for name, value := range a.env {
				env.Setenv(name, value)
			}
			env.Setenv("PATH", binDir)
			env.Setenv("HOME", env.WorkDir)
			env.Values["account"] = a
			return nil
		},
	})
}

func scripted(run func(ts *testscript.TestScript, a *account, args []string) bool) func(*testscript.TestScript, bool, []string) {
	return func(ts *testscript.TestScript, negated bool, args []string) {
		if a := ts.Value("account").(*account); run(ts, a, args) == negated {
			ts.Fatalf("not so; the writes were %v", a.Writes())
		}
	}
}

var commands = map[string]func(*testscript.TestScript, bool, []string){
	// world NAME builds one of worlds.
	"world": scripted(func(ts *testscript.TestScript, a *account, args []string) bool {
		worlds[args[0]](a)
		for name, value := range a.env {
			ts.Setenv(name, value)
		}
		return true
	}),
	// exits CODE ARG... runs enisweep.
	"exits": scripted(func(ts *testscript.TestScript, _ *account, args []string) bool {
		code, err := 0, ts.Exec("enisweep", args[1:]...)
		if exit, ok := errors.AsType[*exec.ExitError](err); ok {
			code, err = exit.ExitCode(), nil
		}
		ts.Check(err)
		ts.Logf("exit code %d", code)
		return strconv.Itoa(code) == args[0]
	}),
	"wrote":   scripted(func(_ *testscript.TestScript, a *account, _ []string) bool { return len(a.Writes()) > 0 }),
	"called":  scripted(func(_ *testscript.TestScript, a *account, _ []string) bool { return a.TotalCalls() > 0 }),
	"refused": scripted(func(_ *testscript.TestScript, a *account, _ []string) bool { return len(a.Denied()) > 0 }),
	"remains": scripted(func(_ *testscript.TestScript, a *account, args []string) bool { return a.Exists(args[0]) }),
	"status":  scripted(func(_ *testscript.TestScript, a *account, args []string) bool { return a.stack.Status() == args[0] }),
	"deny": scripted(func(_ *testscript.TestScript, a *account, args []string) bool {
		a.Inject(args[0], awssim.Deny, -1)
		return true
	}),
	// enforce FILE limits the caller to a policy.
	"enforce": scripted(func(ts *testscript.TestScript, a *account, args []string) bool {
		return a.Enforce([]byte(ts.ReadFile(args[0]))) == nil
	}),
	// vanishes ID waits for a command in the background to remove it.
	"vanishes": scripted(func(_ *testscript.TestScript, a *account, args []string) bool {
		for deadline := time.Now().Add(time.Minute); a.Exists(args[0]) && time.Now().Before(deadline); {
			time.Sleep(20 * time.Millisecond)
		}
		return !a.Exists(args[0])
	}),
}

// TestCaptures keeps the output that the docs show real.
func TestCaptures(t *testing.T) {
	t.Parallel()
	a := newAccount(t.Cleanup)
	worlds["mixed"](a)
	cmd := exec.Command(filepath.Join(binDir, "enisweep"), "explain", "shop")
	cmd.Env = []string{"COLUMNS=80", "HOME=" + t.TempDir()}
	for name, value := range a.env {
		cmd.Env = append(cmd.Env, name+"="+value)
	}
	got, err := cmd.Output()
	if cmd.ProcessState.ExitCode() != 3 {
		t.Fatalf("%v\n%s", err, got)
	}
	for line := range strings.Lines(string(got)) {
		pasted := slices.Contains([]string{"aws", "enisweep"}, strings.SplitN(strings.TrimSpace(line), " ", 2)[0])
		if len([]rune(line)) > 81 && !pasted {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}

	const path, prompt = "../../README.md", "$ enisweep explain shop\n"
	page, err := os.ReadFile(path)
	before, rest, found := strings.Cut(string(page), prompt)
	shown, after, _ := strings.Cut(rest, "```")
	switch {
	case !found:
		t.Errorf("the README has no capture: %v", err)
	case shown == string(got):
	case *update:
		if err := os.WriteFile(path, []byte(before+prompt+string(got)+"```"+after), 0o644); err != nil {
			t.Error(err)
		}
	default:
		t.Errorf("the README is out of date; run \"go test ./cmd/enisweep -run Captures -update\". The output is now:\n%s", got)
	}
}
