package awssim_test

import (
	"bytes"
	"encoding/json"
	"net/http"
	"net/http/httptest"
	"testing"

	. "github.com/enisweep/enisweep/internal/awssim"
	"github.com/enisweep/enisweep/internal/awssim/build"
)

func TestFunctionInAnotherProcessAnswersOverLoopback(t *testing.T) {
	settings := Quick()
	settings.Concurrency = 1
	w := New(settings)
	defer w.Close()
	aws := httptest.NewServer(w)
	defer aws.Close()
	emulator := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, req *http.Request) {
		var e event
		if err := json.NewDecoder(req.Body).Decode(&e); err != nil {
			t.Error(err)
		}
		resp := must(aws.Client().Do(must(http.NewRequest(http.MethodPut, e.ResponseURL, bytes.NewReader(must(json.Marshal(e.success())))))))
		if err := resp.Body.Close(); err != nil || resp.StatusCode != http.StatusOK {
			t.Errorf("PUT: %s, %v", resp.Status, err)
		}
	}))
	defer emulator.Close()
	w.SetEndpoint(aws.URL)
	w.Install(Emulator(emulator.URL))

	sweeper := build.Sweeper("Group").With("ServiceTimeout", 10)
	s := w.MustDeploy(build.Stack{"A": sweeper, "B": sweeper}.With(build.Network()).Spec("app"))
	if status := s.Delete(); status != "DELETE_COMPLETE" || len(w.Requests()) != 4 || len(w.Problems()) > 0 {
		t.Errorf("%s after %d requests; problems: %v", status, len(w.Requests()), w.Problems())
	}
}
