Description: A standard parameter, which is free of charge, whose value is another stack's export.

Parameters:
  ExportName: {Type: String}

Resources:
  Import:
    Type: AWS::SSM::Parameter
    Properties:
      Type: String
      Value: {"Fn::ImportValue": !Ref ExportName}
