package cli

import (
	"errors"
	"regexp"
	"strings"
)

// To name an id is to say that it will be deleted. A tool's output also has the ids of much that
// stays, so only what it shows as being deleted, or as failing to be, is taken from it.

const targetID = `((?:sg|subnet|vpc|eni)-[0-9a-f]{8}(?:[0-9a-f]{9})?)`

var (
	// toolOutput recognises the lines of Terraform, and the errors of EC2 that any tool quotes.
	toolOutput = regexp.MustCompile(`(?i)\[id=|\(ID: |\berror:? +(?:deleting|detaching)\b|DependencyViolation|has a dependent object|has dependencies`)
	colour     = regexp.MustCompile(`\x1b\[[0-9;]*m`)

	// The types are exact: a tag, a rule or a default subnet has the id of something that its destruction leaves in place.
	showsDeletion = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[^\w-])aws_(?:security_group|subnet|vpc|network_interface)\.[\w-]+(?:\[(?:\d+|"[^"]*")\])?(?: \(deposed[^)]*\))?: ` +
			`(?:Still d|D)estroying\.\.\. (?:\[id=|\(ID: )` + targetID + `(?:[\])]|, \d)`),
		regexp.MustCompile(`(?i)\berror:? +deleting (?:EC2 )?(?:Security Group|Subnet|VPC|Network Interface|ENI) \(` + targetID + `\)`),
		regexp.MustCompile(`\bresource ` + targetID + ` has a dependent object`),
		regexp.MustCompile(`\bThe (?:subnet|vpc) \\?'` + targetID + `\\?' has dependencies`),
	}
)

var errNothingDeleted = errors.New("the text shows no security group, subnet, VPC or ENI being deleted; give the ids of those that you mean to delete")

// idsInMessages replaces a tool's output with the ids that it shows as being deleted. It returns any other text as it is.
func idsInMessages(typed string) (string, error) {
	if !toolOutput.MatchString(typed) {
		return typed, nil
	}
	// A terminal or a shell may have broken the lines elsewhere, and Terraform draws a bar before those of an error.
	text := strings.Join(strings.Fields(strings.ReplaceAll(colour.ReplaceAllString(typed, ""), "│", " ")), " ")
	var ids []string
	for _, pattern := range showsDeletion {
		for _, match := range pattern.FindAllStringSubmatch(text, -1) {
			ids = append(ids, match[1])
		}
	}
	if len(ids) == 0 {
		return "", errNothingDeleted
	}
	return strings.Join(ids, " "), nil
}
