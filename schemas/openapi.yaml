openapi: 3.1.0
info:
  title: Graft
  version: 0.1.0
  license: {name: Apache License 2.0, identifier: Apache-2.0}
  description: >-
    Kafka Connect's REST API, and under the tag Graft the paths that only Graft has. A path may end in a slash.
    Replies may gain members. Whether a request needs credentials is set in the worker's file.
servers: [{url: /}]
security: [{}, {basic: []}, {bearer: []}]
tags: [{name: Worker}, {name: Connectors}, {name: Offsets}, {name: Plugins}, {name: Loggers}, {name: Graft}]

paths:
  /:
    get:
      operationId: getWorker
      tags: [Worker]
      summary: The Kafka release whose API is followed, and Graft's own
      responses:
        "200": {$ref: "#/components/responses/Worker"}
        "302": {description: "To the console, for a browser that asks for HTML"}
        4XX: {$ref: "#/components/responses/Refused"}
  /health:
    get:
      operationId: getHealth
      tags: [Worker]
      summary: Whether the worker has started
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Health"}

  /connectors:
    get:
      operationId: listConnectors
      tags: [Connectors]
      summary: Their names, or with `expand` their details by name
      parameters:
        - name: expand
          in: query
          description: "`status`, `info` or both. Other values are skipped."
          schema: {type: array, items: {type: string}, examples: [[status, info]]}
      responses:
        "200": {$ref: "#/components/responses/Connectors"}
        4XX: {$ref: "#/components/responses/Refused"}
    post:
      operationId: createConnector
      tags: [Connectors]
      summary: Creates a connector
      requestBody: {$ref: "#/components/requestBodies/NewConnector"}
      responses:
        "201": {$ref: "#/components/responses/Created"}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /connectors/{name}:
    parameters: &connector [{$ref: "#/components/parameters/name"}]
    get:
      operationId: getConnector
      tags: [Connectors]
      summary: Its config and tasks
      responses:
        "200": {$ref: "#/components/responses/Info"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: deleteConnector
      tags: [Connectors]
      summary: Deletes it. Its offsets stay
      responses: &done
        "204": {description: Done}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /connectors/{name}/config:
    parameters: *connector
    get:
      operationId: getConfig
      tags: [Connectors]
      summary: Its config, with secrets masked
      responses:
        "200": {$ref: "#/components/responses/Config"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
    put:
      operationId: putConfig
      tags: [Connectors]
      summary: Creates the connector, or replaces its config
      requestBody: {$ref: "#/components/requestBodies/Config"}
      responses:
        "200": {$ref: "#/components/responses/Info"}
        "201": {$ref: "#/components/responses/Created"}
        "400": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
    patch:
      operationId: patchConfig
      tags: [Connectors]
      summary: Changes some keys. A null removes one
      requestBody: {$ref: "#/components/requestBodies/Patch"}
      responses:
        "200": {$ref: "#/components/responses/Info"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /connectors/{name}/status:
    parameters: *connector
    get:
      operationId: getStatus
      tags: [Connectors]
      summary: Its state, and that of its tasks
      responses:
        "200": {$ref: "#/components/responses/Status"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/pause:
    parameters: *connector
    put:
      operationId: pause
      tags: [Connectors]
      summary: Pauses its tasks, which stay in their group
      responses: &begun
        "202": {description: Begun}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /connectors/{name}/resume:
    parameters: *connector
    put: {operationId: resume, tags: [Connectors], summary: Runs it again, responses: *begun}
  /connectors/{name}/stop:
    parameters: *connector
    put: {operationId: stop, tags: [Connectors], summary: Ends its tasks, responses: *done}
  /connectors/{name}/restart:
    parameters: *connector
    post:
      operationId: restart
      tags: [Connectors]
      summary: Restarts it
      parameters:
        - {name: includeTasks, in: query, schema: {$ref: "#/components/schemas/Flag"}}
        - {name: onlyFailed, in: query, schema: {$ref: "#/components/schemas/Flag"}}
      responses:
        "202": {$ref: "#/components/responses/Status"}
        "204": {description: Neither flag was set}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
  /connectors/{name}/tasks:
    parameters: *connector
    get:
      operationId: listTasks
      tags: [Connectors]
      summary: Its tasks, each with the connector's config
      responses:
        "200": {$ref: "#/components/responses/Tasks"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/tasks/{task}/status:
    parameters: &task
      - {$ref: "#/components/parameters/name"}
      - {name: task, in: path, required: true, schema: {type: integer, minimum: 0}, example: 0}
    get:
      operationId: getTaskStatus
      tags: [Connectors]
      summary: One task's state
      responses:
        "200": {$ref: "#/components/responses/TaskStatus"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/tasks/{task}/restart:
    parameters: *task
    post: {operationId: restartTask, tags: [Connectors], summary: Restarts one task, responses: *done}
  /connectors/{name}/topics:
    parameters: *connector
    get:
      operationId: getTopics
      tags: [Connectors]
      summary: The topics that it has used. An unknown connector has none
      responses:
        "200": {$ref: "#/components/responses/Topics"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/topics/reset:
    parameters: *connector
    put: {operationId: resetTopics, tags: [Connectors], summary: Empties that list, responses: *begun}

  /connectors/{name}/offsets:
    parameters: *connector
    get:
      operationId: getOffsets
      tags: [Offsets]
      summary: Where it will go on
      responses:
        "200": {$ref: "#/components/responses/Offsets"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
    patch:
      operationId: alterOffsets
      tags: [Offsets]
      summary: Sets some offsets of a stopped connector. A null clears one
      requestBody: {$ref: "#/components/requestBodies/Offsets"}
      responses: &changed
        "200": {$ref: "#/components/responses/Message"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}
    delete:
      operationId: resetOffsets
      tags: [Offsets]
      summary: Clears all offsets of a stopped connector
      responses: *changed

  /connector-plugins:
    get:
      operationId: listConnectorPlugins
      tags: [Plugins]
      summary: Connector classes; with `connectorsOnly=false` also converters, transforms and predicates
      parameters: [{name: connectorsOnly, in: query, schema: {$ref: "#/components/schemas/Flag"}}]
      responses:
        "200": {$ref: "#/components/responses/Classes"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connector-plugins/{plugin}/config:
    parameters: &plugin
      - {name: plugin, in: path, required: true, schema: {type: string}, example: FileStreamSink}
    get:
      operationId: getPluginConfig
      tags: [Plugins]
      summary: A plugin's keys
      responses:
        "200": {$ref: "#/components/responses/Definitions"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connector-plugins/{plugin}/config/validate:
    parameters: *plugin
    put:
      operationId: validate
      tags: [Plugins]
      summary: Every error of a config, under its key. It contacts no server
      requestBody: {$ref: "#/components/requestBodies/Patch"}
      responses:
        "200": {$ref: "#/components/responses/Validation"}
        "400": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refused"}

  /admin/loggers:
    get:
      operationId: listLoggers
      tags: [Loggers]
      summary: The levels of `root` and of each connector
      responses:
        "200": {$ref: "#/components/responses/Loggers"}
        4XX: {$ref: "#/components/responses/Refused"}
  /admin/loggers/{logger}:
    parameters: [{name: logger, in: path, required: true, schema: {type: string}, example: root}]
    get:
      operationId: getLogger
      tags: [Loggers]
      summary: One level
      responses:
        "200": {$ref: "#/components/responses/Logger"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
    put:
      operationId: setLogger
      tags: [Loggers]
      summary: Sets the level of a logger, and of those under it
      parameters:
        - {name: scope, in: query, description: "`cluster` for all workers.", schema: {type: string}, example: worker}
      requestBody: {$ref: "#/components/requestBodies/Level"}
      responses:
        "200": {$ref: "#/components/responses/Names"}
        "204": {description: Sent to all workers}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent", description: There is no such level}
        4XX: {$ref: "#/components/responses/Refused"}
        "500": {$ref: "#/components/responses/Unavailable"}

  /openapi.yaml:
    get:
      operationId: getOpenApi
      tags: [Graft]
      summary: This file
      responses:
        "200": {description: OpenAPI 3.1, content: {application/yaml: {}}}
        4XX: {$ref: "#/components/responses/Refused"}
  /console:
    get:
      operationId: getConsole
      tags: [Graft]
      summary: The web console
      responses:
        "200": {description: Its page, content: {text/html: {}}}
        4XX: {$ref: "#/components/responses/Refused"}
  /console/{file}:
    get:
      operationId: getConsoleFile
      tags: [Graft]
      summary: One of the console's files
      parameters: [{name: file, in: path, required: true, schema: {type: string, minLength: 1}, example: main.js}]
      responses:
        "200":
          description: The file
          content: {text/html: {}, text/css: {}, text/javascript: {}, text/plain: {}, image/svg+xml: {}}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /health/live:
    get:
      operationId: getLiveness
      tags: [Graft]
      summary: Whether the process answers
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Refused"}
  /health/ready:
    get:
      operationId: getReadiness
      tags: [Graft]
      summary: Whether the worker has its share of the tasks
      security: []
      responses:
        "200": {$ref: "#/components/responses/Health"}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Health"}
  /metrics:
    get:
      operationId: getMetrics
      tags: [Graft]
      summary: Metrics for Prometheus
      responses:
        "200": {description: Its text format, content: {text/plain: {}}}
        4XX: {$ref: "#/components/responses/Refused"}
  /plugins:
    get:
      operationId: listPlugins
      tags: [Graft]
      summary: Every plugin and key, with its options
      responses:
        "200": {$ref: "#/components/responses/Catalog"}
        4XX: {$ref: "#/components/responses/Refused"}
  /preview:
    post:
      operationId: preview
      tags: [Graft]
      summary: What a config makes of some records. It contacts no server
      parameters:
        - {name: format, in: query, description: "`json`, `text` or `svg`.", schema: {type: string, default: json}}
      requestBody: {$ref: "#/components/requestBodies/Preview"}
      responses:
        "200":
          description: The outcome
          content:
            application/json: {schema: {$ref: "#/components/schemas/Preview"}}
            text/plain: {}
            image/svg+xml: {}
        "400": {$ref: "#/components/responses/Invalid"}
        "409": {$ref: "#/components/responses/Conflict"}
        "429": {$ref: "#/components/responses/Busy"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/diff:
    parameters: *connector
    post:
      operationId: diff
      tags: [Graft]
      summary: What a config would change, and what is wrong with it
      requestBody: {$ref: "#/components/requestBodies/Config"}
      responses:
        "200": {$ref: "#/components/responses/Diff"}
        "400": {$ref: "#/components/responses/Invalid"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/chains:
    parameters: *connector
    get:
      operationId: getChains
      tags: [Graft]
      summary: The stages that each topic's records meet
      responses:
        "200": {$ref: "#/components/responses/Chains"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/tap:
    parameters: *connector
    get:
      operationId: tap
      tags: [Graft]
      summary: Samples of the records that this worker's tasks have seen since the last call
      parameters:
        - {name: stage, in: query, description: One of the reply's `stages`., schema: {type: string}}
        - {name: after, in: query, description: The last reply's `next`., schema: {type: integer, minimum: 0}}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 1000}}
      responses:
        "200": {$ref: "#/components/responses/Samples"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
  /connectors/{name}/dead-letters:
    parameters: *connector
    get:
      operationId: listDeadLetters
      tags: [Graft]
      summary: A page of a sink's dead letters
      parameters:
        - {name: from, in: query, description: The last reply's `next`., schema: {type: string}, example: "0:0"}
        - {name: limit, in: query, schema: {type: integer, minimum: 1, maximum: 500, default: 100}}
        - {name: all, in: query, description: Replayed ones too., schema: {$ref: "#/components/schemas/Flag"}}
      responses:
        "200": {$ref: "#/components/responses/Letters"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent"}
        "429": {$ref: "#/components/responses/Busy"}
        4XX: {$ref: "#/components/responses/Refused"}
        "503": {$ref: "#/components/responses/Unavailable"}
  /connectors/{name}/dead-letters/replay:
    parameters: *connector
    post:
      operationId: startReplay
      tags: [Graft]
      summary: Sends the dead letters through the connector again
      parameters:
        - {name: force, in: query, description: Also those that could overwrite newer values., schema: {$ref: "#/components/schemas/Flag"}}
      responses:
        "202": {$ref: "#/components/responses/Replay"}
        "400": {$ref: "#/components/responses/Invalid"}
        "404": {$ref: "#/components/responses/Absent"}
        "409": {$ref: "#/components/responses/Conflict"}
        4XX: {$ref: "#/components/responses/Refused"}
    get:
      operationId: getReplay
      tags: [Graft]
      summary: The progress of this worker's latest replay
      responses:
        "200": {$ref: "#/components/responses/Replay"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}
    delete:
      operationId: cancelReplay
      tags: [Graft]
      summary: Ends it
      responses:
        "202": {$ref: "#/components/responses/Replay"}
        "404": {$ref: "#/components/responses/Absent"}
        4XX: {$ref: "#/components/responses/Refused"}

components:
  securitySchemes:
    basic: {type: http, scheme: basic}
    bearer: {type: http, scheme: bearer}

  parameters:
    name: {name: name, in: path, required: true, schema: {type: string}, example: plants}

  requestBodies:
    NewConnector:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [config]
            properties:
              name: {type: [string, number, boolean, "null"], description: Needed unless the config has it.}
              config: {$ref: "#/components/schemas/Settings"}
              initial_state: {type: [string, "null"], description: "`RUNNING`, `PAUSED` or `STOPPED`, in any letter case."}
          example:
            name: plants
            config: &example {connector.class: FileStreamSink, topics: plants, file: plants.txt, tasks.max: 1}
    Config:
      required: true
      content: {application/json: {schema: {$ref: "#/components/schemas/Settings"}, example: *example}}
    Patch:
      required: true
      content:
        application/json:
          schema: {type: object, additionalProperties: {type: [string, number, boolean, "null"]}}
          example: *example
    Offsets:
      required: true
      content:
        application/json:
          schema: {$ref: "#/components/schemas/Offsets"}
          example: {offsets: [{partition: {kafka_topic: plants, kafka_partition: 0}, offset: {kafka_offset: 0}}]}
    Level:
      required: true
      content:
        application/json:
          schema: {type: object, required: [level], properties: {level: {type: string}}}
          example: {level: INFO}
    Preview:
      required: true
      content:
        application/json:
          schema:
            type: object
            required: [config, records]
            additionalProperties: false
            properties:
              config: {type: object}
              records: {type: [array, string, "null"], description: "Up to 1,000, or the text of a sample file."}
          example: {config: *example, records: [{value: {name: fern}}]}

  responses:
    Refused:
      description: >-
        A malformed request (400), missing credentials (401), another origin or a feature that is off (403), a request
        that is too large (413, 431), or a body that is not marked as JSON (415).
      content: &error {application/json: {schema: {$ref: "#/components/schemas/Error"}}}
    Invalid: {description: The request or the config is wrong, content: *error}
    Absent: {description: There is no such thing, content: *error}
    Conflict: {description: It is there already, content: *error}
    Busy: {description: Others are under way; try again, content: *error}
    Unavailable: {description: Kafka did not answer in time; try again, content: *error}
    Worker:
      description: The worker
      content:
        application/json:
          schema:
            type: object
            required: [version, commit, kafka_cluster_id]
            properties: {version: {type: string}, commit: {type: string}, kafka_cluster_id: {type: [string, "null"]}}
    Health:
      description: The verdict
      content:
        application/json:
          schema:
            type: object
            required: [status]
            properties: {status: {enum: [healthy, live, ready, starting]}, message: {type: string}}
    Connectors:
      description: The connectors
      content:
        application/json:
          schema:
            oneOf:
              - {$ref: "#/components/schemas/Texts"}
              - type: object
                additionalProperties:
                  type: object
                  properties:
                    status: {$ref: "#/components/schemas/Status"}
                    info: {$ref: "#/components/schemas/Info"}
    Created:
      description: The new connector
      headers: {Location: {required: true, schema: {type: string}}}
      content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
    Info:
      description: The connector
      content: {application/json: {schema: {$ref: "#/components/schemas/Info"}}}
    Config:
      description: The config
      content: {application/json: {schema: {$ref: "#/components/schemas/Config"}}}
    Status:
      description: The states
      content: {application/json: {schema: {$ref: "#/components/schemas/Status"}}}
    TaskStatus:
      description: The state
      content: {application/json: {schema: {$ref: "#/components/schemas/TaskStatus"}}}
    Tasks:
      description: The tasks
      content:
        application/json:
          schema:
            type: array
            items:
              type: object
              required: [id, config]
              properties: {id: {$ref: "#/components/schemas/TaskId"}, config: {$ref: "#/components/schemas/Config"}}
    Topics:
      description: The topics, under the connector's name
      content:
        application/json:
          schema:
            type: object
            additionalProperties:
              type: object
              required: [topics]
              properties: {topics: {$ref: "#/components/schemas/Texts"}}
    Offsets:
      description: The offsets
      content: {application/json: {schema: {$ref: "#/components/schemas/Offsets"}}}
    Message:
      description: What was done
      content:
        application/json:
          schema:
            type: object
            required: [message]
            properties: {message: {type: string}}
    Classes:
      description: The plugins
      content:
        application/json:
          schema:
            type: array
            items:
              type: object
              required: [class, type, version]
              properties:
                class: {type: string}
                type: {enum: [sink, source, converter, header_converter, transformation, predicate]}
                version: {type: string}
    Definitions:
      description: The keys
      content: {application/json: {schema: {type: array, items: {$ref: "#/components/schemas/Definition"}}}}
    Validation:
      description: The keys and their errors, also for a config that is not valid
      content:
        application/json:
          schema:
            type: object
            required: [name, error_count, groups, configs]
            properties:
              name: {type: string}
              error_count: {type: integer}
              groups: {$ref: "#/components/schemas/Texts"}
              configs:
                type: array
                items:
                  type: object
                  required: [definition, value]
                  properties:
                    definition: {$ref: "#/components/schemas/Definition"}
                    value: {$ref: "#/components/schemas/CheckedValue"}
    Loggers:
      description: The levels by name
      content: {application/json: {schema: {type: object, additionalProperties: {$ref: "#/components/schemas/Logger"}}}}
    Logger:
      description: The level
      content: {application/json: {schema: {$ref: "#/components/schemas/Logger"}}}
    Names:
      description: The loggers that changed
      content: {application/json: {schema: {$ref: "#/components/schemas/Texts"}}}
    Catalog:
      description: The plugins, and under `host` the keys of sinks, sources and the worker
      content:
        application/json:
          schema:
            type: object
            required: [version, host, plugins]
            properties:
              version: {type: string}
              host: {type: object, additionalProperties: {$ref: "#/components/schemas/Options"}}
              plugins: {type: array, items: {$ref: "#/components/schemas/Plugin"}}
    Diff:
      description: The changes. A literal secret always counts as one
      content:
        application/json:
          schema:
            type: object
            required: [exists, changes, problems, notices]
            properties:
              exists: {type: boolean}
              changes:
                type: array
                items:
                  type: object
                  required: [key]
                  properties: {key: {type: string}, old: {type: string}, new: {type: string}}
              problems: {$ref: "#/components/schemas/Problems"}
              notices: {$ref: "#/components/schemas/Texts"}
    Chains:
      description: The chains. The default one also serves every topic that no other names
      content:
        application/json:
          schema:
            type: array
            items:
              type: object
              required: [topics, default, stages]
              properties:
                topics: {$ref: "#/components/schemas/Texts"}
                default: {type: boolean}
                stages:
                  type: array
                  items:
                    type: object
                    required: [stage, plugin]
                    properties: {stage: {type: string}, plugin: {type: string}, if: {type: string}, unless: {type: string}}
    Samples:
      description: The samples
      content:
        application/json:
          schema:
            type: object
            required: [samples, next, notices]
            properties:
              stages: {$ref: "#/components/schemas/Texts"}
              samples: {type: array, items: {$ref: "#/components/schemas/Sample"}}
              next: {type: integer}
              notices: {$ref: "#/components/schemas/Texts"}
    Letters:
      description: The letters; with `next` if there are more
      content:
        application/json:
          schema:
            type: object
            required: [topic, letters]
            properties:
              topic: {type: string}
              letters: {type: array, items: {$ref: "#/components/schemas/Letter"}}
              next: {type: string}
    Replay:
      description: The progress
      content:
        application/json:
          schema:
            type: object
            required: [state, due, replayed, failed_again]
            properties:
              state: {enum: [RUNNING, DONE, FAILED]}
              due: {type: integer}
              replayed: {type: integer}
              failed_again: {type: integer}
              held_back: {type: integer}
              unmatched_changes: {type: integer}
              repeats: {type: integer}
              unskipped: {type: integer}
              unknown: {type: integer}
              waiting_for: {type: string}
              trace: {type: string}

  schemas:
    Texts: {type: array, items: {type: string}}
    Flag: {type: string, description: "`true` in any letter case. All else is false.", examples: ["true", "false"]}
    Settings: {type: object, additionalProperties: {type: [string, number, boolean]}}
    Config: {type: object, additionalProperties: {type: string}}
    State: {enum: [UNASSIGNED, RUNNING, PAUSED, STOPPED, FAILED, RESTARTING]}
    Type: {enum: [sink, source, unknown]}
    Error:
      type: object
      required: [error_code, message]
      properties:
        error_code: {type: integer}
        message: {type: string}
        problems: {$ref: "#/components/schemas/Problems"}
    Problems:
      type: array
      items: {type: object, required: [key, message], properties: {key: {type: string}, message: {type: string}}}
    TaskId:
      type: object
      required: [connector, task]
      properties: {connector: {type: string}, task: {type: integer}}
    Info:
      type: object
      required: [name, config, tasks, type]
      properties:
        name: {type: string}
        config: {$ref: "#/components/schemas/Config"}
        tasks: {type: array, items: {$ref: "#/components/schemas/TaskId"}}
        type: {$ref: "#/components/schemas/Type"}
    Standing:
      type: object
      required: [state, worker_id]
      properties:
        state: {$ref: "#/components/schemas/State"}
        worker_id: {type: string}
        version: {type: string}
        trace: {type: string}
    Status:
      type: object
      required: [name, connector, tasks, type]
      properties:
        name: {type: string}
        connector: {$ref: "#/components/schemas/Standing"}
        tasks: {type: array, items: {$ref: "#/components/schemas/TaskStatus"}}
        type: {$ref: "#/components/schemas/Type"}
    TaskStatus:
      allOf: [{$ref: "#/components/schemas/Standing"}]
      required: [id]
      properties:
        id: {type: integer}
        waiting_for: {type: string}
        lag: {type: integer}
        last_error: {type: string}
        notices: {$ref: "#/components/schemas/Texts"}
        counters: {type: object, additionalProperties: {type: integer}}
        records_done: {type: integer}
        stages:
          type: array
          items:
            type: object
            properties:
              stage: {type: string}
              plugin: {type: string}
              in: {type: integer}
              out: {type: integer}
              errors: {type: integer}
              retries: {type: integer}
              seconds: {type: number}
    Offsets:
      type: object
      required: [offsets]
      properties:
        offsets:
          type: array
          items:
            type: object
            description: A sink's have `kafka_topic`, `kafka_partition` and `kafka_offset`; a source's are its own.
            required: [partition, offset]
            properties: {partition: {type: [object, "null"]}, offset: {type: [object, "null"]}}
    Definition:
      type: object
      required: [name, type, required, default_value, importance, documentation, group, order, order_in_group, width]
      properties:
        name: {type: string}
        type: {enum: [BOOLEAN, STRING, INT, SHORT, LONG, DOUBLE, LIST, CLASS, PASSWORD]}
        required: {type: boolean}
        default_value: {type: [string, "null"]}
        importance: {enum: [HIGH, MEDIUM, LOW]}
        documentation: {type: string}
        group: {type: string}
        order: {type: integer}
        order_in_group: {type: integer}
        width: {enum: [NONE, SHORT, MEDIUM, LONG]}
        display_name: {type: string}
        dependents: {$ref: "#/components/schemas/Texts"}
    CheckedValue:
      type: object
      required: [name, value, recommended_values, errors, visible]
      properties:
        name: {type: string}
        value: {type: [string, "null"]}
        recommended_values: {$ref: "#/components/schemas/Texts"}
        errors: {$ref: "#/components/schemas/Texts"}
        visible: {type: boolean}
    Logger:
      type: object
      required: [level, last_modified]
      properties: {level: {type: string}, last_modified: {type: [integer, "null"]}}
    Plugin:
      type: object
      required: [name, kind, aliases, version, doc, flags, chosen_by, prefix, options]
      properties:
        name: {type: string}
        kind: {type: string}
        aliases: {$ref: "#/components/schemas/Texts"}
        version: {type: string}
        doc: {type: string}
        flags: {$ref: "#/components/schemas/Texts"}
        chosen_by: {type: string, description: The key that names it.}
        prefix: {type: string, description: What stands before its options.}
        options: {$ref: "#/components/schemas/Options"}
    Options:
      type: array
      items:
        type: object
        required: [name, key, doc, type, default, choices, required, secret]
        properties:
          name: {type: string}
          key: {type: string}
          doc: {type: string}
          type: {enum: [text, boolean, integer, duration, list]}
          default: {type: [string, "null"]}
          minimum: {type: [string, "null"]}
          example: {type: [string, "null"]}
          choices: {$ref: "#/components/schemas/Texts"}
          required: {type: boolean}
          secret: {type: boolean}
          address: {type: boolean}
          of_worker: {type: boolean}
          per_topic: {type: boolean}
    Preview:
      type: object
      required: [records, graph, statements, messages, bad, dropped, unmatched, notes]
      properties:
        records: {type: integer}
        graph:
          type: [object, "null"]
          properties:
            nodes: {type: array, items: {type: object, required: [id, labels, caption, properties]}}
            relationships: {type: array, items: {type: object, required: [type, start, end, properties]}}
        statements: {type: array, items: {type: object, required: [sink, text]}}
        messages: {type: array, items: {type: object, required: [topic, headers]}}
        bad: {type: array, items: {type: object, required: [record, line, topic, stage, plugin, cause]}}
        dropped: {type: array, items: {type: integer}}
        unmatched: {type: array, items: {type: integer}}
        notes: {$ref: "#/components/schemas/Texts"}
    Sample:
      type: object
      description: Its other members are the record's parts, such as `key` and `value`, as text.
      required: [task, stage, topic]
      properties:
        task: {type: integer}
        stage: {type: string}
        topic: {type: string}
        partition: {type: integer}
        offset: {type: integer}
        changes: {$ref: "#/components/schemas/Texts"}
      additionalProperties: {type: string}
    Letter:
      type: object
      required: [partition, offset, timestamp, state, key, value]
      properties:
        partition: {type: integer}
        offset: {type: integer}
        timestamp: {type: integer}
        state: {enum: [pending, replayed, unskipped, unknown]}
        origin: {type: object, required: [topic, partition, offset]}
        stage: {type: string}
        plugin: {type: string}
        cause: {type: string}
        key: {type: string}
        value: {type: string}
        headers: {type: string}
