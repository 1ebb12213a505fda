# Push the image of the Dockerfile to an ECR repository of this account and region, then:
#   aws cloudformation deploy --template-file cloudformation.yaml --stack-name graft --capabilities CAPABILITY_IAM \
#     --parameter-overrides Repository=graft
AWSTemplateFormatVersion: "2010-09-09"
Description: Graft on Fargate writes topics of MSK into Neptune, with IAM on both, in a VPC that has no way to the internet.

Parameters:
  Repository:
    Type: String
    Description: The name of the ECR repository that holds Graft's image.
  ImageTag:
    Type: String
    Default: 0.1.0
  TopicPrefix:
    Type: String
    Default: graph-
    AllowedPattern: "[A-Za-z0-9_-]+"
    Description: Graft reads the topics whose names start with this, and no others. It must not match graft-.
  Decoder:
    Type: String
    Default: neo4j-cdc
    AllowedValues: [neo4j-cdc, cud]
  Workers:
    Type: Number
    Default: 2
    MinValue: 1
  KafkaVersion:
    Type: String
    Default: 3.9.x
  BrokerType:
    Type: String
    Default: kafka.m7g.large
  NeptuneType:
    Type: String
    Default: db.r6g.large
  Network:
    Type: String
    Default: 10.42.0.0/16
    Description: The VPC's addresses, /22 or larger.

Resources:
  # ---- Network ----
  Vpc:
    Type: AWS::EC2::VPC
    Properties: {CidrBlock: !Ref Network, EnableDnsSupport: true, EnableDnsHostnames: true}
  Routes:
    Type: AWS::EC2::RouteTable
    Properties: {VpcId: !Ref Vpc}
  SubnetA:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Select [0, !GetAZs ""]
      CidrBlock: !Select [0, !Cidr [!Ref Network, 3, 8]]
  RoutesA:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: {SubnetId: !Ref SubnetA, RouteTableId: !Ref Routes}
  SubnetB:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Select [1, !GetAZs ""]
      CidrBlock: !Select [1, !Cidr [!Ref Network, 3, 8]]
  RoutesB:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: {SubnetId: !Ref SubnetB, RouteTableId: !Ref Routes}
  SubnetC:
    Type: AWS::EC2::Subnet
    Properties:
      VpcId: !Ref Vpc
      AvailabilityZone: !Select [2, !GetAZs ""]
      CidrBlock: !Select [2, !Cidr [!Ref Network, 3, 8]]
  RoutesC:
    Type: AWS::EC2::SubnetRouteTableAssociation
    Properties: {SubnetId: !Ref SubnetC, RouteTableId: !Ref Routes}

  ClientGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Give this to whatever may reach Kafka, Neptune and the REST API
      VpcId: !Ref Vpc
  WorkerGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Graft
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 8083, ToPort: 8083, SourceSecurityGroupId: !Ref ClientGroup}
  KafkaGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: MSK
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 9098, ToPort: 9098, SourceSecurityGroupId: !Ref WorkerGroup}
        - {IpProtocol: tcp, FromPort: 9098, ToPort: 9098, SourceSecurityGroupId: !Ref ClientGroup}
  NeptuneGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: Neptune
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 8182, ToPort: 8182, SourceSecurityGroupId: !Ref WorkerGroup}
        - {IpProtocol: tcp, FromPort: 8182, ToPort: 8182, SourceSecurityGroupId: !Ref ClientGroup}
  EndpointGroup:
    Type: AWS::EC2::SecurityGroup
    Properties:
      GroupDescription: The services that Fargate needs
      VpcId: !Ref Vpc
      SecurityGroupIngress:
        - {IpProtocol: tcp, FromPort: 443, ToPort: 443, CidrIp: !Ref Network}

  RegistryEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.ecr.api
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref SubnetA, !Ref SubnetB]
      SecurityGroupIds: [!Ref EndpointGroup]
  ImageEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.ecr.dkr
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref SubnetA, !Ref SubnetB]
      SecurityGroupIds: [!Ref EndpointGroup]
  LogsEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.logs
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref SubnetA, !Ref SubnetB]
      SecurityGroupIds: [!Ref EndpointGroup]
  SecretsEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.secretsmanager
      VpcEndpointType: Interface
      PrivateDnsEnabled: true
      VpcId: !Ref Vpc
      SubnetIds: [!Ref SubnetA, !Ref SubnetB]
      SecurityGroupIds: [!Ref EndpointGroup]
  LayersEndpoint:
    Type: AWS::EC2::VPCEndpoint
    Properties:
      ServiceName: !Sub com.amazonaws.${AWS::Region}.s3
      VpcId: !Ref Vpc
      RouteTableIds: [!Ref Routes]
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: "*"
            Action: s3:GetObject
            Resource: !Sub arn:${AWS::Partition}:s3:::prod-${AWS::Region}-starport-layer-bucket/*

  # ---- Kafka ----
  Kafka:
    Type: AWS::MSK::Cluster
    Properties:
      ClusterName: !Ref AWS::StackName
      KafkaVersion: !Ref KafkaVersion
      NumberOfBrokerNodes: 3
      BrokerNodeGroupInfo:
        InstanceType: !Ref BrokerType
        ClientSubnets: [!Ref SubnetA, !Ref SubnetB, !Ref SubnetC]
        SecurityGroups: [!Ref KafkaGroup]
        StorageInfo: {EBSStorageInfo: {VolumeSize: 100}}
      ClientAuthentication:
        Sasl: {Iam: {Enabled: true}}
        Unauthenticated: {Enabled: false}
      EncryptionInfo:
        EncryptionInTransit: {ClientBroker: TLS, InCluster: true}

  # CloudFormation has no attribute for the brokers' addresses, so a function asks for them.
  Brokers:
    Type: Custom::Brokers
    Properties: {ServiceToken: !GetAtt BrokersFunction.Arn, ServiceTimeout: 120, Cluster: !Ref Kafka}
  BrokersFunction:
    Type: AWS::Lambda::Function
    Properties:
      Runtime: python3.14
      Handler: index.handle
      Timeout: 60
      Role: !GetAtt BrokersRole.Arn
      Code:
        ZipFile: |
          import boto3
          import cfnresponse

          def handle(event, context):
              cluster = event["ResourceProperties"]["Cluster"]
              try:
                  data = {}
                  if event["RequestType"] != "Delete":
                      brokers = boto3.client("kafka").get_bootstrap_brokers(ClusterArn=cluster)
                      data["Addresses"] = brokers["BootstrapBrokerStringSaslIam"]
                  cfnresponse.send(event, context, cfnresponse.SUCCESS, data, cluster)
              except Exception as error:
                  cfnresponse.send(event, context, cfnresponse.FAILED, {}, cluster, reason=repr(error))
  BrokersRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - {Effect: Allow, Action: sts:AssumeRole, Principal: {Service: lambda.amazonaws.com}}
      Policies:
        - PolicyName: brokers
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # The action takes no resource.
              - {Effect: Allow, Action: kafka:GetBootstrapBrokers, Resource: "*"}

  # ---- Neptune ----
  NeptuneSubnets:
    Type: AWS::Neptune::DBSubnetGroup
    Properties:
      DBSubnetGroupDescription: Neptune
      SubnetIds: [!Ref SubnetA, !Ref SubnetB, !Ref SubnetC]
  Neptune:
    Type: AWS::Neptune::DBCluster
    DeletionPolicy: Snapshot
    UpdateReplacePolicy: Snapshot
    Properties:
      IamAuthEnabled: true
      StorageEncrypted: true
      BackupRetentionPeriod: 7
      DBSubnetGroupName: !Ref NeptuneSubnets
      VpcSecurityGroupIds: [!Ref NeptuneGroup]
  NeptuneWriter:
    Type: AWS::Neptune::DBInstance
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {DBClusterIdentifier: !Ref Neptune, DBInstanceClass: !Ref NeptuneType}

  # ---- Graft ----
  Token:
    Type: AWS::SecretsManager::Secret
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      Description: The bearer token of the REST API
      GenerateSecretString: {PasswordLength: 48, ExcludePunctuation: true}
  Logs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties: {RetentionInDays: 30}

  # What Fargate does to start a worker.
  StartRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ecs-tasks.amazonaws.com}
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: start
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              # The action takes no resource.
              - {Effect: Allow, Action: ecr:GetAuthorizationToken, Resource: "*"}
              - Effect: Allow
                Action: [ecr:BatchCheckLayerAvailability, ecr:BatchGetImage, ecr:GetDownloadUrlForLayer]
                Resource: !Sub arn:${AWS::Partition}:ecr:${AWS::Region}:${AWS::AccountId}:repository/${Repository}
              - {Effect: Allow, Action: [logs:CreateLogStream, logs:PutLogEvents], Resource: !GetAtt Logs.Arn}
              - {Effect: Allow, Action: secretsmanager:GetSecretValue, Resource: !Ref Token}

  # What a worker does. All of its own topics, its group and its transactional ids start with graft.
  WorkerRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: sts:AssumeRole
            Principal: {Service: ecs-tasks.amazonaws.com}
            Condition: {StringEquals: {aws:SourceAccount: !Ref AWS::AccountId}}
      Policies:
        - PolicyName: work
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [kafka-cluster:Connect, kafka-cluster:DescribeCluster, kafka-cluster:WriteDataIdempotently]
                Resource: !Ref Kafka
              - Effect: Allow
                Action: [kafka-cluster:DescribeTopic, kafka-cluster:ReadData]
                Resource: !Sub arn:${AWS::Partition}:kafka:${AWS::Region}:${AWS::AccountId}:topic/${AWS::StackName}/*/${TopicPrefix}*
              - Effect: Allow
                Action:
                  - kafka-cluster:CreateTopic
                  - kafka-cluster:DescribeTopic
                  - kafka-cluster:DescribeTopicDynamicConfiguration
                  - kafka-cluster:ReadData
                  - kafka-cluster:WriteData
                Resource: !Sub arn:${AWS::Partition}:kafka:${AWS::Region}:${AWS::AccountId}:topic/${AWS::StackName}/*/graft-*
              - Effect: Allow
                Action: [kafka-cluster:DescribeGroup, kafka-cluster:AlterGroup]
                Resource:
                  - !Sub arn:${AWS::Partition}:kafka:${AWS::Region}:${AWS::AccountId}:group/${AWS::StackName}/*/graft*
                  - !Sub arn:${AWS::Partition}:kafka:${AWS::Region}:${AWS::AccountId}:group/${AWS::StackName}/*/connect-*
              - Effect: Allow
                Action: [kafka-cluster:DescribeTransactionalId, kafka-cluster:AlterTransactionalId]
                Resource: !Sub arn:${AWS::Partition}:kafka:${AWS::Region}:${AWS::AccountId}:transactional-id/${AWS::StackName}/*/graft-*
              - Effect: Allow
                Action:
                  - neptune-db:ReadDataViaQuery
                  - neptune-db:WriteDataViaQuery
                  - neptune-db:DeleteDataViaQuery
                  - neptune-db:GetEngineStatus
                Resource: !Sub arn:${AWS::Partition}:neptune-db:${AWS::Region}:${AWS::AccountId}:${Neptune.ClusterResourceId}/*

  Cluster:
    Type: AWS::ECS::Cluster
  Worker:
    Type: AWS::ECS::TaskDefinition
    Properties:
      RequiresCompatibilities: [FARGATE]
      NetworkMode: awsvpc
      Cpu: "512"
      Memory: "1024"
      ExecutionRoleArn: !GetAtt StartRole.Arn
      TaskRoleArn: !GetAtt WorkerRole.Arn
      Volumes: [{Name: scratch}]
      ContainerDefinitions:
        - Name: graft
          Image: !Sub ${AWS::AccountId}.dkr.ecr.${AWS::Region}.${AWS::URLSuffix}/${Repository}:${ImageTag}
          User: "10001:10001"
          ReadonlyRootFilesystem: true
          MountPoints: [{SourceVolume: scratch, ContainerPath: /tmp}]
          LinuxParameters: {Capabilities: {Drop: [ALL]}}
          StopTimeout: 30
          PortMappings: [{ContainerPort: 8083}]
          EntryPoint: [bash, -c]
          Command: ["export HOSTNAME; exec graft run <(printenv WORKER_FILE) <(printenv CONNECTOR_FILE)"]
          Secrets: [{Name: GRAFT_TOKEN, ValueFrom: !Ref Token}]
          Environment:
            - Name: WORKER_FILE
              Value: !Sub |
                bootstrap.servers=${Brokers.Addresses}
                security.protocol=SASL_SSL
                sasl.mechanism=AWS_MSK_IAM
                group.id=graft
                config.storage.topic=graft-configs
                offset.storage.topic=graft-offsets
                status.storage.topic=graft-statuses
                listeners=http://0.0.0.0:8083
                rest.advertised.host.name=${!env:HOSTNAME}
                rest.auth.token=${!env:GRAFT_TOKEN}
                log.format=json
            - Name: CONNECTOR_FILE
              Value: !Sub |
                name=neptune
                connector.class=GraftSink
                topics.regex=${TopicPrefix}.*
                decoder=${Decoder}
                sink=gremlin
                sink.endpoint=wss://${Neptune.Endpoint}:8182/gremlin
          HealthCheck:
            Command:
              - CMD
              - bash
              - -c
              - exec 3<>/dev/tcp/127.0.0.1/8083 && printf 'GET /health/live HTTP/1.0\r\n\r\n' >&3 && grep -q '^HTTP/1.. 200' <&3
          LogConfiguration:
            LogDriver: awslogs
            Options: {awslogs-group: !Ref Logs, awslogs-region: !Ref AWS::Region, awslogs-stream-prefix: graft}
  Service:
    Type: AWS::ECS::Service
    DependsOn: [NeptuneWriter, RegistryEndpoint, ImageEndpoint, LayersEndpoint, LogsEndpoint, SecretsEndpoint, RoutesA, RoutesB, RoutesC]
    Properties:
      Cluster: !Ref Cluster
      TaskDefinition: !Ref Worker
      LaunchType: FARGATE
      DesiredCount: !Ref Workers
      DeploymentConfiguration: {DeploymentCircuitBreaker: {Enable: true, Rollback: true}}
      NetworkConfiguration:
        AwsvpcConfiguration:
          AssignPublicIp: DISABLED
          Subnets: [!Ref SubnetA, !Ref SubnetB, !Ref SubnetC]
          SecurityGroups: [!Ref WorkerGroup]

Outputs:
  BootstrapServers: {Value: !GetAtt Brokers.Addresses}
  NeptuneEndpoint: {Value: !GetAtt Neptune.Endpoint}
  ClientSecurityGroup: {Value: !Ref ClientGroup}
  TokenSecret: {Value: !Ref Token}
  LogGroup: {Value: !Ref Logs}
