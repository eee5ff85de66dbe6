package protocol_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"github.com/enisweep/enisweep/internal/protocol"
)

func TestOnlyS3OrTheEndpointsHostGetsAnAnswer(t *testing.T) {
	const bucket = "https://cloudformation-custom-resource-response-x"
	for url, want := range map[string]bool{
		bucket + ".s3.amazonaws.com/k?s=1":                 true,
		bucket + ".s3-us-west-2.amazonaws.com/k":           true,
		bucket + ".s3.us-gov-west-1.amazonaws.com/k":       true,
		bucket + ".s3.dualstack.eu-west-1.amazonaws.com/k": true,
		bucket + ".s3.cn-north-1.amazonaws.com.cn/k":       true,
		bucket + ".s3.eusc-de-east-1.amazonaws.eu/k":       true,
		bucket + ".s3.us-iso-east-1.c2s.ic.gov/k":          true,
		"https://s3.us-east-1.amazonaws.com/bucket/k":      true,
		"http://127.0.0.1:5555/k":                          true,
		"http://127.0.0.1:6000/k":                          true,

		"http://b.s3.amazonaws.com/k":                          false,
		bucket + ".s3.amazonaws.com.example.com/k":             false,
		bucket + ".s3.amazonaws.com@example.com/k":             false,
		"https://s3-mine-123.us-east-1.elb.amazonaws.com/k":    false,
		"https://s3.execute-api.us-east-1.amazonaws.com/k":     false,
		"https://example.com/b.s3.amazonaws.com":               false,
		"https://example.com/?secret=.s3.amazonaws.com#secret": false,
		"ftp://127.0.0.1/k":                                    false,
		"secret":                                               false,
	} {
		err := protocol.CheckURL(url, "http://127.0.0.1:5555")
		if (err == nil) != want || err != nil && strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: %v", url, err)
		}
	}
	if protocol.CheckURL("/k", "") == nil {
		t.Error("a URL with no host matched an endpoint with none")
	}
}

func TestAnAnswerKeepsWholeLinesWithinTheLimit(t *testing.T) {
	var lines []string
	for i := range 300 {
		lines = append(lines, fmt.Sprintf("eni-%d: <é&> holds it.", i))
	}
	req := protocol.Request{StackID: strings.Repeat("s", 200), RequestID: "r", LogicalResourceID: "L"}
	size := func(r protocol.Response) int {
		body, _ := json.Marshal(r)
		return len(body)
	}
	response := req.Respond(protocol.Failed, strings.Repeat("p", 1024), lines, "Then try again.")
	got := strings.Split(response.Reason, "\n")
	shown := len(got) - 2
	want := append(lines[:shown:shown], fmt.Sprintf("... and %d more.", len(lines)-shown), "Then try again.")
	if n := size(response); n > protocol.MaxResponse || n < protocol.MaxResponse-50 || response.Reason != strings.Join(want, "\n") {
		t.Errorf("%d bytes: %s", n, response.Reason)
	}

	response = req.Respond(protocol.Failed, "p", []string{"sg-1 " + strings.Repeat("<", 9000)}, "")
	if size(response) > protocol.MaxResponse || !strings.HasPrefix(response.Reason, "sg-1 <<<") {
		t.Errorf("one long line gives %d bytes: %.40s", size(response), response.Reason)
	}
}

func TestTheURLIsSentByteForByteAndRedirectsAreNotFollowed(t *testing.T) {
	var got []string
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		got = append(got, r.RequestURI)
		if r.Method != http.MethodPut || r.ContentLength <= 0 || r.Header.Get("Content-Type") != "" {
			t.Errorf("%s with length %d and type %q", r.Method, r.ContentLength, r.Header.Get("Content-Type"))
		}
		if r.URL.Path == "/moved" {
			http.Redirect(w, r, "/elsewhere", http.StatusTemporaryRedirect)
		}
	}))
	defer server.Close()
	for uri, ok := range map[string]bool{"/arn%3Aaws%3Astack/a%7CSweep%7c1?X-Amz-Credential=a%2Fb&b=+": true, "/arn%3Aaws|Sweep|1?a=1": true, "/moved": false} {
		got = nil
		err := protocol.Send(t.Context(), nil, server.URL+uri, protocol.Response{Status: protocol.Success})
		if (err == nil) != ok || len(got) != 1 || got[0] != uri {
			t.Errorf("%s: sent %q, %v", uri, got, err)
		}
	}
}

type transport func(*http.Request) (*http.Response, error)

func (f transport) RoundTrip(r *http.Request) (*http.Response, error) { return f(r) }

func TestThePutIsRetriedAndItsErrorHidesTheURL(t *testing.T) {
	const url = "http://127.0.0.1/k?X-Amz-Signature=secret"
	synctest.Test(t, func(t *testing.T) {
		attempts := 0
		flaky := transport(func(r *http.Request) (*http.Response, error) {
			switch attempts++; attempts {
			case 1:
				<-r.Context().Done()
				return nil, r.Context().Err()
			case 2:
				return &http.Response{StatusCode: http.StatusServiceUnavailable, Body: http.NoBody}, nil
			}
			if body, _ := io.ReadAll(r.Body); !strings.Contains(string(body), `"Status":"SUCCESS"`) {
				t.Errorf("the retry sent %q", body)
			}
			return &http.Response{StatusCode: http.StatusOK, Body: http.NoBody}, nil
		})
		ctx, cancel := context.WithTimeout(t.Context(), 30*time.Second)
		defer cancel()
		if err := protocol.Send(ctx, flaky, url, protocol.Response{Status: protocol.Success}); err != nil {
			t.Error(err)
		}
		down := transport(func(*http.Request) (*http.Response, error) { return nil, errors.New("connection reset") })
		if err := protocol.Send(ctx, down, url, protocol.Response{}); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("got %v", err)
		}
	})
}

func TestARequestIsDatedByItsSignatureUnlessThatIsImplausible(t *testing.T) {
	now := time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)
	for date, age := range map[string]time.Duration{"20300102T115700Z": 3 * time.Minute, "20300102T120500Z": 0, "20200101T000000Z": 0, "": 0} {
		if got := now.Sub(protocol.Request{ResponseURL: "https://h/k?X-Amz-Date=" + date}.Sent(now)); got != age {
			t.Errorf("%s: %v old, want %v", date, got, age)
		}
	}
}
