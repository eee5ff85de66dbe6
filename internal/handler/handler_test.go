package handler_test

import (
	"context"
	"encoding/json"
	"io"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/credentials"

	"github.com/enisweep/enisweep/internal/handler"
	"github.com/enisweep/enisweep/internal/protocol"
)

// These tests are of an AWS that is broken in ways that the simulator is not.
// Whole teardowns are in test/scenarios.

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func reply(status int, body string) (*http.Response, error) {
	return &http.Response{StatusCode: status, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func denied(*http.Request) (*http.Response, error) {
	return reply(http.StatusForbidden, "<ErrorResponse><Error><Code>AccessDenied</Code></Error></ErrorResponse>")
}

// invoke runs one 15-minute invocation, and returns the answers that it sent and its log.
func invoke(t *testing.T, api transport, event string) (answers []protocol.Response, log string) {
	var logged strings.Builder
	h := handler.New(handler.Options{
		AWS: aws.Config{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:5555"), HTTPClient: &http.Client{Transport: api},
			Credentials: credentials.NewStaticCredentialsProvider("test", "test", "")},
		Transport: transport(func(r *http.Request) (*http.Response, error) {
			var answer protocol.Response
			if err := json.NewDecoder(r.Body).Decode(&answer); err != nil {
				t.Error(err)
			}
			answers = append(answers, answer)
			return reply(http.StatusOK, "")
		}),
		Log: &logged, Settings: handler.Settings{DirectApply: true},
	})
	ctx, cancel := context.WithTimeout(t.Context(), 15*time.Minute)
	defer cancel()
	if out, err := h.Invoke(ctx, []byte(event)); err == nil && !json.Valid(out) {
		t.Errorf("the result is not JSON: %s", out)
	}
	return answers, logged.String()
}

func request(kind, rest string) string {
	return `{"RequestType":"` + kind + `","RequestId":"r1","LogicalResourceId":"Sweep","ResponseURL":"http://127.0.0.1:5555/k?X-Amz-Signature=secret",
		"StackId":"arn:aws:cloudformation:us-east-1:123456789012:stack/shop/0f6d1c1e"` + rest + `}`
}

const valid = `,"PhysicalResourceId":"old","ResourceProperties":{"VpcId":"vpc-0a1b2c3d","TimeoutSeconds":"60"}`

func TestItAnswersWhateverAWSDoes(t *testing.T) {
	for _, name := range []string{"panics", "hangs for good", "sends nonsense"} {
		for _, kind := range []string{"Create", "Delete"} {
			synctest.Test(t, func(t *testing.T) {
				over := make(chan struct{})
				began := time.Now()
				answers, log := invoke(t, func(r *http.Request) (*http.Response, error) {
					switch name {
					case "panics":
						panic("boom")
					case "hangs for good":
						<-over // heeds no context
						return nil, io.EOF
					}
					return reply(http.StatusOK, "<<<")
				}, request(kind, valid))
				if len(answers) != 1 || answers[0].Status != protocol.Success || time.Since(began) > 62*time.Second || strings.Contains(log, "secret") {
					t.Errorf("%s when AWS %s: %+v after %v\n%s", kind, name, answers, time.Since(began), log)
				}
				if kind == "Delete" && !strings.Contains(log, `"level":"ERROR"`) {
					t.Errorf("Delete when AWS %s logs no error:\n%s", name, log)
				}
				close(over)
			})
		}
	}
}

func TestAMalformedRequestFailsACreateAndNeverADelete(t *testing.T) {
	for rest, want := range map[string]string{
		``:                                "no target is given",
		`,"ResourceProperties":"VpcId"`:   "expected an object",
		valid + `,"EnisweepHandOver":"x"`: "EnisweepHandOver is a JSON string",
	} {
		for kind, status := range map[string]string{"Create": protocol.Failed, "Delete": protocol.Success} {
			answers, _ := invoke(t, func(*http.Request) (*http.Response, error) { panic("no call is expected") }, request(kind, rest))
			if len(answers) != 1 || answers[0].Status != status || !strings.Contains(answers[0].Reason, want) || answers[0].PhysicalResourceID == "" {
				t.Errorf("%s with %s: %+v", kind, rest, answers)
			}
		}
	}
}

func TestAnEventThatIsNoJSONObjectIsRefusedWithTheCause(t *testing.T) {
	for event, want := range map[string]string{`{"Apply":true,}`: "invalid character '}'", `[]`: "expected a JSON object", `null`: "expected a JSON object"} {
		if _, err := handler.New(handler.Options{}).Invoke(t.Context(), []byte(event)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %s", event, err, want)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(request("Delete", valid+`,"EnisweepHandOver":{"Hop":-1,"Started":"1999-12-31T23:59:00Z"}`))
	f.Add(request("Update", valid))
	files, _ := filepath.Glob("../../events/*.json")
	for _, file := range files {
		event, _ := os.ReadFile(file)
		f.Add(string(event))
	}
	f.Fuzz(func(t *testing.T, event string) {
		synctest.Test(t, func(t *testing.T) {
			answers, log := invoke(t, denied, event)
			var req protocol.Request
			answerable := json.Unmarshal([]byte(event), &req) == nil && strings.Contains(event, `"ResponseURL"`) && protocol.CheckURL(req.ResponseURL, "http://127.0.0.1:5555") == nil
			if len(answers) > 1 || answerable && len(answers) == 0 || strings.Contains(log, `"msg":"panic"`) {
				t.Fatalf("%+v\n%s", answers, log)
			}
			if answerable && (answers[0].PhysicalResourceID == "" || req.RequestType == "Delete" && answers[0].Status != protocol.Success) {
				t.Errorf("%+v", answers)
			}
		})
	})
}
