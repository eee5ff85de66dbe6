package cli

import (
	"errors"
	"regexp"
	"slices"
	"strings"
)

// To name an id is to say that it will be deleted. A tool's output also has the ids of much that
// stays, so only what it shows as being deleted, or as failing to be, is taken from it.

const targetID = `((?:sg|subnet|vpc|igw|eni)-[0-9a-f]{8}(?:[0-9a-f]{9})?)`

// index may follow the name of a Terraform module or resource.
const index = `(?:\[(?:\d+|"[^"]*")\])?`

var (
	// toolOutput recognises the lines of Terraform, and the errors of EC2 that any tool quotes.
	toolOutput      = regexp.MustCompile(`(?i)\[id=|\(ID: |\berror:? +(?:deleting|detaching)\b|DependencyViolation|has a dependent object|has dependencies`)
	terraformOutput = regexp.MustCompile(`\[id=|\(ID: |(?i:\berror:? +deleting)`)
	colour          = regexp.MustCompile(`\x1b\[[0-9;]*m`)

	// The types are exact: a data source, a tag, a rule or a default subnet has the id of something that its destruction leaves in place.
	showsDeletion = []*regexp.Regexp{
		regexp.MustCompile(`(?:^|[^\w.-])(?:module\.[\w-]+` + index + `\.)*aws_(?:security_group|subnet|vpc|internet_gateway|network_interface)\.[\w-]+` + index +
			`(?: \(deposed[^)]*\))?: (?:Still d|D)estroying\.\.\. (?:\[id=|\(ID: )` + targetID + `(?:[\])]|, \d)`),
		regexp.MustCompile(`(?i)\berror:? +deleting (?:EC2 )?(?:Security Group|Subnet|VPC|Internet Gateway|Network Interface|ENI) \(` + targetID + `\)`),
		regexp.MustCompile(`(?i)\bdetaching (?:EC2 )?Internet Gateway \(` + targetID + `\)`),
		regexp.MustCompile(`\bresource ` + targetID + ` has a dependent object`),
		regexp.MustCompile(`\bThe (?:subnet|vpc) \\?'` + targetID + `\\?' has dependencies`),
	}
)

var errNothingDeleted = errors.New("the text shows no security group, subnet, VPC, internet gateway or ENI being deleted; give the ids of those that you mean to delete")

// idsInMessages replaces a tool's output with the ids that it shows as being deleted. It returns any other text as it is.
func idsInMessages(args []string) (string, error) {
	typed := strings.Join(args, " ")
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
	// If the output was quoted, an id that is an argument of its own was typed beside it.
	if slices.ContainsFunc(args, func(arg string) bool { return toolOutput.MatchString(arg) && strings.Contains(arg, " ") }) {
		ids = append(ids, slices.DeleteFunc(slices.Clone(args), func(arg string) bool { return !isID(arg) })...)
	}
	return strings.Join(ids, " "), nil
}
