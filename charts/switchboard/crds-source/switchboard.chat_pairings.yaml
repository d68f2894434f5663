# Generated from operator/switchboard/resources by `make generate`. Do not edit.
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: pairings.switchboard.chat
spec:
  group: switchboard.chat
  scope: Namespaced
  names:
    kind: Pairing
    listKind: PairingList
    plural: pairings
    singular: pairing
    categories:
    - switchboard
  versions:
  - name: v1alpha1
    served: true
    storage: true
    additionalPrinterColumns:
    - name: Code
      type: string
      jsonPath: .status.code
    - name: Send to
      type: string
      jsonPath: .status.account
    - name: Expires
      type: string
      jsonPath: .status.expiresAt
    - name: Link
      type: string
      jsonPath: .status.link
    - name: Locked out
      type: integer
      jsonPath: .status.lockedOut
    - name: Age
      type: date
      jsonPath: .metadata.creationTimestamp
    schema:
      openAPIV3Schema:
        description: A Pairing exists while the Channel of the same name waits for a code to be sent or
          scanned. It is a separate kind, so that the right to view Channels does not reveal the code.
        properties:
          apiVersion:
            type: string
            description: The group and version of this schema.
          kind:
            type: string
            description: The kind of resource.
          metadata:
            type: object
          status:
            properties:
              code:
                type: string
                description: The pairing code. Send it to the account from the address that you want to
                  pair. It works only once.
              qr:
                type: string
                description: The content of the QR code to scan. A device that is not linked yet has this
                  field instead of `code`.
              expiresAt:
                description: When the code expires.
                format: date-time
                pattern: ^[1-9][0-9]{3}-[0-9]{2}-[0-9]{2}T[0-9]{2}:[0-9]{2}:[0-9]{2}([.][0-9]+)?(Z|[+-]([01][0-9]|2[0-3]):[0-5][0-9])$
                type: string
                x-kubernetes-validations:
                - message: should be a time
                  rule: self.getFullYear() > 0
              account:
                type: string
                description: The account to send the code to, such as @my_bot.
              link:
                type: string
                description: A URL that opens the chat with the code filled in, if the platform supports
                  that.
              lockedOut:
                type: integer
                description: How many senders have sent five wrong codes. The code no longer works for
                  them, so renew it if you are one of them.
            required:
            - expiresAt
            type: object
            description: The code that the Channel is waiting for.
        required:
        - status
        type: object
