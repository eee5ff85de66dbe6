package cfn

import (
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"testing"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/enisweep/enisweep/internal/cloud"
	"github.com/enisweep/enisweep/internal/observe"
)

// These are answers of AWS that the simulator never gives. The rest of the package is tested in test/scenarios.

const stackID = "arn:aws:cloudformation:us-east-1:123456789012:stack/shop/0f6d1c1e"

// canned answers each action of a query API with the given content.
type canned map[string]string

func (c canned) Do(r *http.Request) (*http.Response, error) {
	form, _ := io.ReadAll(r.Body)
	values, _ := url.ParseQuery(string(form))
	action, content := values.Get("Action"), c[values.Get("Action")]
	if action != "DescribeSecurityGroups" {
		content = "<" + action + "Result>" + content + "</" + action + "Result>"
	}
	body := "<" + action + "Response>" + content + "</" + action + "Response>"
	return &http.Response{StatusCode: http.StatusOK, Header: http.Header{}, Body: io.NopCloser(strings.NewReader(body))}, nil
}

func (c canned) clients() *cloud.Clients {
	c["DescribeStacks"] = "<Stacks><member><StackId>" + stackID + "</StackId><StackStatus>DELETE_IN_PROGRESS</StackStatus></member></Stacks>"
	c["DescribeStackEvents"] = "<StackEvents><member><PhysicalResourceId>" + stackID + "</PhysicalResourceId><ResourceStatus>DELETE_IN_PROGRESS</ResourceStatus></member></StackEvents>"
	return cloud.New(aws.Config{Region: "us-east-1", BaseEndpoint: aws.String("http://127.0.0.1:5555"), HTTPClient: c, Credentials: aws.AnonymousCredentials{}}, nil)
}

func TestAGroupThatTheStackKnowsByNameIsAMember(t *testing.T) {
	clients := canned{
		"GetTemplate": `<TemplateBody>{"Resources":{"Group":{}}}</TemplateBody>`,
		"ListStackResources": `<StackResourceSummaries><member><LogicalResourceId>Group</LogicalResourceId><PhysicalResourceId>web</PhysicalResourceId>
			<ResourceType>AWS::EC2::SecurityGroup</ResourceType></member></StackResourceSummaries>`,
		"DescribeSecurityGroups": `<securityGroupInfo>
			<item><groupId>sg-0000000a</groupId><tagSet><item><key>aws:cloudformation:stack-id</key><value>` + stackID + `</value></item></tagSet></item>
			<item><groupId>sg-0000000b</groupId></item></securityGroupInfo>`,
	}.clients()
	tree, err := newReader(clients, stackID, "", time.Now()).read(t.Context(), true)
	if err != nil || tree.EC2Resource("sg-0000000a") == nil || tree.EC2Resource("sg-0000000b") != nil {
		t.Errorf("only the group with the stack's tag should be a member: %v", err)
	}
}

func TestANameThatAStackHasDeletedIsNoLongerItsOwn(t *testing.T) {
	for status, want := range map[string]string{"DELETE_COMPLETE": "", "DELETE_SKIPPED": "shop", "CREATE_COMPLETE": "shop"} {
		resolver := observe.NewStackResolver(canned{"DescribeStackResources": "<StackResources><member><StackId>" + stackID +
			"</StackId><PhysicalResourceId>orders</PhysicalResourceId><ResourceStatus>" + status + "</ResourceStatus></member></StackResources>"}.clients().CloudFormation())
		err := resolver.Ask(t.Context(), []string{"orders"}, false)
		if got := resolver.Known["orders"]; err != nil || !got.Read || got.StackName != want {
			t.Errorf("%s: got %+v, %v; want stack %q", status, got, err, want)
		}
	}
}

// No source says that DescribeStacks gives a second attempt a DeletionTime of its own, as the simulator does.
func TestASecondAttemptThatBeganBetweenTwoReadsIsSeen(t *testing.T) {
	answers := canned{
		"GetTemplate":        `<TemplateBody>{"Resources":{"Group":{}}}</TemplateBody>`,
		"ListStackResources": "<StackResourceSummaries><member><LogicalResourceId>Group</LogicalResourceId></member></StackResourceSummaries>",
	}
	stacks := newReader(answers.clients(), stackID, "", time.Now())
	var events string
	for attempt, statuses := range [][]string{{"DELETE_IN_PROGRESS"}, {"DELETE_FAILED", "DELETE_IN_PROGRESS"}} {
		for _, status := range statuses {
			events = fmt.Sprintf("<member><EventId>%d-%s</EventId><PhysicalResourceId>%s</PhysicalResourceId><ResourceStatus>%[2]s</ResourceStatus></member>", attempt, status, stackID) + events
		}
		answers["DescribeStackEvents"] = "<StackEvents>" + events + "</StackEvents>"
		tree, err := stacks.read(t.Context(), true)
		if err != nil || tree.Retried != (attempt > 0) {
			t.Errorf("attempt %d: got %+v, %v", attempt+1, tree, err)
		}
	}
}
