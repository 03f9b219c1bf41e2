-- A store that a server of format 1 wrote, and was killed in. Only its root was changed, to /project.
-- format-1.json is what that server's clients received.
BEGIN TRANSACTION;
CREATE TABLE events (
    sequence INTEGER PRIMARY KEY,
    event_id TEXT NOT NULL UNIQUE,
    workspace_id TEXT NOT NULL DEFAULT 'ws_default',
    runtime_id TEXT NOT NULL DEFAULT 'local_runtime',
    actor_id TEXT NOT NULL,
    timestamp INTEGER NOT NULL,
    type TEXT NOT NULL,
    payload_json TEXT NOT NULL,
    caused_by TEXT,
    correlation_id TEXT,
    thread_id TEXT,
    schema_version INTEGER NOT NULL DEFAULT 1,
    idempotency_key TEXT
);
INSERT INTO "events" VALUES(1,'01a2ad27-b7fc-7f3d-9ce0-ff0df3547883','ws_default','local_runtime','user',1798201391100,'SESSION_CREATED','{"session_id":"01a2ad27-b7fb-73c7-a512-79ecf15e801a","cwd":"/project","model":"scripted/quick","thinking":"medium","created_by":"user_explicit"}',NULL,NULL,'01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(2,'01a2ad27-b8cb-7772-8c6a-ca4a67524afb','ws_default','local_runtime','user',1798201391307,'SESSION_CREATED','{"session_id":"01a2ad27-b8cb-75c9-949c-10d524df190d","cwd":"/project","model":"scripted/quick","thinking":"medium","created_by":"user_explicit"}',NULL,NULL,'01a2ad27-b8cb-75c9-949c-10d524df190d',1,NULL);
INSERT INTO "events" VALUES(3,'01a2ad27-b8de-7313-8307-a410433fde9e','ws_default','local_runtime','user',1798201391326,'MODEL_CHANGED','{"provider":"scripted","model_id":"careful","previous_provider":"scripted","previous_model_id":"quick"}',NULL,NULL,'01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(4,'01a2ad27-b8f4-747b-ae19-ba7851223599','ws_default','local_runtime','user',1798201391348,'USER_MESSAGE','{"content":"Gr\u00fc\u00dfe, it''s \u201cquoted\u201d","attachments":[]}',NULL,NULL,'01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(5,'01a2ad27-b915-71ee-8516-9010232ed2e8','ws_default','local_runtime','coder_agent',1798201391381,'AGENT_TURN_REQUESTED','{"reason":"user_message"}','01a2ad27-b8f4-747b-ae19-ba7851223599','01a2ad27-b8f4-747b-ae19-ba7851223599','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(6,'01a2ad27-b915-7e34-b335-24376176b3f2','ws_default','local_runtime','coder_agent',1798201391381,'AGENT_MESSAGE_START','{"model":{"provider":"scripted","model_id":"careful"}}','01a2ad27-b915-71ee-8516-9010232ed2e8','01a2ad27-b8f4-747b-ae19-ba7851223599','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(7,'01a2ad27-b92a-7126-96da-112b3ec16212','ws_default','local_runtime','coder_agent',1798201391402,'AGENT_MESSAGE_END','{"content":[{"type":"thinking","thinking":"Reading the prompt. It calls for the plain script."},{"type":"text","text":"You said: \u201cGr\u00fc\u00dfe, it''s \u201cquoted\u201d\u201d."}],"model":{"provider":"scripted","model_id":"careful"},"usage":{"input":6,"output":21,"cache_read":0,"cache_write":0,"total":27,"cost":0.0},"stop_reason":"stop"}','01a2ad27-b915-7e34-b335-24376176b3f2','01a2ad27-b8f4-747b-ae19-ba7851223599','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(8,'01a2ad27-b931-72e3-a2c1-c819a91c1aa7','ws_default','local_runtime','coder_agent',1798201391409,'AGENT_TURN_END','{"tool_calls_count":0}','01a2ad27-b92a-7126-96da-112b3ec16212','01a2ad27-b8f4-747b-ae19-ba7851223599','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(9,'01a2ad27-b931-738f-8eae-900450664941','ws_default','local_runtime','coder_agent',1798201391409,'AGENT_TURN_COMPLETED','{"reason":"stop"}','01a2ad27-b92a-7126-96da-112b3ec16212','01a2ad27-b8f4-747b-ae19-ba7851223599','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(10,'01a2ad27-b946-7756-9196-4cd293340c68','ws_default','local_runtime','user',1798201391430,'USER_MESSAGE','{"content":"/subagent","attachments":[]}',NULL,NULL,'01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(11,'01a2ad27-b957-7482-8685-cc42743e6474','ws_default','local_runtime','coder_agent',1798201391447,'AGENT_TURN_REQUESTED','{"reason":"user_message"}','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(12,'01a2ad27-b957-7249-99d7-08c067762acf','ws_default','local_runtime','coder_agent',1798201391447,'AGENT_MESSAGE_START','{"model":{"provider":"scripted","model_id":"careful"}}','01a2ad27-b957-7482-8685-cc42743e6474','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(13,'01a2ad27-b98b-7caf-9ec5-f383cd453b22','ws_default','local_runtime','coder_agent',1798201391499,'AGENT_MESSAGE_END','{"content":[{"type":"thinking","thinking":"Reading the prompt. It calls for the /subagent script."},{"type":"text","text":"I will use my tools."},{"type":"tool_call","id":"call_5c97624aeab6481e","name":"subagent","arguments":{},"view":{"title":[{"kind":"text","text":"demonstration"}],"label":"Delegate","icon":"robot"}}],"model":{"provider":"scripted","model_id":"careful"},"usage":{"input":3,"output":19,"cache_read":0,"cache_write":0,"total":22,"cost":0.0},"stop_reason":"tool_use"}','01a2ad27-b957-7249-99d7-08c067762acf','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(14,'01a2ad27-b98b-7400-96fe-53d7f88fea2e','ws_default','local_runtime','coder_agent',1798201391499,'INTENT_TOOL_CALL','{"tool_call_id":"call_5c97624aeab6481e","tool_name":"subagent","arguments":{},"requires_approval":false}','01a2ad27-b98b-7caf-9ec5-f383cd453b22','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(15,'01a2ad27-b98b-78f4-8ca0-2aa681b539bf','ws_default','local_runtime','runtime',1798201391499,'TOOL_EXECUTION_START','{"tool_call_id":"call_5c97624aeab6481e","tool_name":"subagent","arguments":{}}','01a2ad27-b98b-7400-96fe-53d7f88fea2e','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(16,'01a2ad27-b9be-7c3b-9d05-f52f8618543f','ws_default','local_runtime','coder_agent',1798201391550,'SESSION_CREATED','{"session_id":"01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e","cwd":"/project","model":"scripted/careful","thinking":"medium","created_by":"auto_inferred","parent_session_id":"01a2ad27-b7fb-73c7-a512-79ecf15e801a"}','01a2ad27-b98b-78f4-8ca0-2aa681b539bf',NULL,'01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(17,'01a2ad27-b9be-7606-ac03-cd9910fa25a4','ws_default','local_runtime','coder_agent',1798201391550,'USER_MESSAGE','{"content":"Look into this, and report back.","attachments":[]}','01a2ad27-b98b-78f4-8ca0-2aa681b539bf','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(18,'01a2ad27-b9c1-746c-af1c-d5a9b6175617','ws_default','local_runtime','coder_agent',1798201391553,'AGENT_TURN_REQUESTED','{"reason":"user_message"}','01a2ad27-b9be-7606-ac03-cd9910fa25a4','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(19,'01a2ad27-b9c1-78ec-9c5a-eb1456bd8621','ws_default','local_runtime','coder_agent',1798201391553,'AGENT_MESSAGE_START','{"model":{"provider":"scripted","model_id":"careful"}}','01a2ad27-b9c1-746c-af1c-d5a9b6175617','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(20,'01a2ad27-b9c1-7c8b-a314-2db63f647e1e','ws_default','local_runtime','coder_agent',1798201391553,'AGENT_MESSAGE_END','{"content":[{"type":"thinking","thinking":"Reading the prompt. It calls for the plain script."},{"type":"text","text":"You said: \u201cLook into this, and report back.\u201d."}],"model":{"provider":"scripted","model_id":"careful"},"usage":{"input":9,"output":24,"cache_read":0,"cache_write":0,"total":33,"cost":0.0},"stop_reason":"stop"}','01a2ad27-b9c1-78ec-9c5a-eb1456bd8621','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(21,'01a2ad27-b9c3-7952-a084-5466ce4a3ee6','ws_default','local_runtime','coder_agent',1798201391555,'AGENT_TURN_END','{"tool_calls_count":0}','01a2ad27-b9c1-7c8b-a314-2db63f647e1e','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(22,'01a2ad27-b9c3-7bde-a7c4-94f658207a69','ws_default','local_runtime','coder_agent',1798201391555,'AGENT_TURN_COMPLETED','{"reason":"stop"}','01a2ad27-b9c1-7c8b-a314-2db63f647e1e','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e',1,NULL);
INSERT INTO "events" VALUES(23,'01a2ad27-b9e4-70f9-97f4-23b5f05e7d3d','ws_default','local_runtime','runtime',1798201391589,'TOOL_EXECUTION_END','{"tool_call_id":"call_5c97624aeab6481e","tool_name":"subagent","result":[{"type":"text","text":"You said: \u201cLook into this, and report back.\u201d."}],"details":{"view":{"title":[{"kind":"text","text":"demonstration"}],"label":"Delegate","icon":"robot","body":[{"kind":"markdown","text":"You said: \u201cLook into this, and report back.\u201d."}]}},"is_error":false,"duration_ms":37}','01a2ad27-b98b-78f4-8ca0-2aa681b539bf','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(24,'01a2ad27-b9f4-78c5-b503-c55ea7e2a4a3','ws_default','local_runtime','runtime',1798201391604,'TOOL_RESULTS_AGGREGATED','{"assistant_message_event_id":"01a2ad27-b98b-7caf-9ec5-f383cd453b22","tool_call_count":1,"any_error":false}','01a2ad27-b9e4-70f9-97f4-23b5f05e7d3d','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(25,'01a2ad27-b9f4-7076-a2ea-d1071c290212','ws_default','local_runtime','coder_agent',1798201391604,'AGENT_TURN_END','{"tool_calls_count":1}','01a2ad27-b9f4-78c5-b503-c55ea7e2a4a3','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(26,'01a2ad27-b9f4-7459-bee6-209a295037b4','ws_default','local_runtime','coder_agent',1798201391604,'AGENT_TURN_REQUESTED','{"reason":"tool_results"}','01a2ad27-b9f4-78c5-b503-c55ea7e2a4a3','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(27,'01a2ad27-b9f4-7231-bed7-c2d3103f4177','ws_default','local_runtime','coder_agent',1798201391604,'AGENT_MESSAGE_START','{"model":{"provider":"scripted","model_id":"careful"}}','01a2ad27-b9f4-7459-bee6-209a295037b4','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(28,'01a2ad27-b9fe-7d15-8a32-d758967b7146','ws_default','local_runtime','coder_agent',1798201391614,'AGENT_MESSAGE_END','{"content":[{"type":"text","text":"Tools run: 1. Failed: 0."}],"model":{"provider":"scripted","model_id":"careful"},"usage":{"input":12,"output":7,"cache_read":0,"cache_write":0,"total":19,"cost":0.0},"stop_reason":"stop"}','01a2ad27-b9f4-7231-bed7-c2d3103f4177','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(29,'01a2ad27-ba06-7ef9-bcda-a273511366c1','ws_default','local_runtime','coder_agent',1798201391622,'AGENT_TURN_END','{"tool_calls_count":0}','01a2ad27-b9fe-7d15-8a32-d758967b7146','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(30,'01a2ad27-ba06-7e26-ac2d-378a324c99f6','ws_default','local_runtime','coder_agent',1798201391622,'AGENT_TURN_COMPLETED','{"reason":"stop"}','01a2ad27-b9fe-7d15-8a32-d758967b7146','01a2ad27-b946-7756-9196-4cd293340c68','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(31,'01a2ad27-ba29-797b-bc49-85c2ce35e82b','ws_default','local_runtime','user',1798201391657,'USER_MESSAGE','{"content":"/fail","attachments":[]}',NULL,NULL,'01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(32,'01a2ad27-ba32-7ed9-83b7-66c53466fbd2','ws_default','local_runtime','coder_agent',1798201391666,'AGENT_TURN_REQUESTED','{"reason":"user_message"}','01a2ad27-ba29-797b-bc49-85c2ce35e82b','01a2ad27-ba29-797b-bc49-85c2ce35e82b','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(33,'01a2ad27-ba32-741a-9f33-92d5e24f673a','ws_default','local_runtime','coder_agent',1798201391666,'AGENT_MESSAGE_START','{"model":{"provider":"scripted","model_id":"careful"}}','01a2ad27-ba32-7ed9-83b7-66c53466fbd2','01a2ad27-ba29-797b-bc49-85c2ce35e82b','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(34,'01a2ad27-ba36-71b6-a5fa-3343bf37b2b8','ws_default','local_runtime','coder_agent',1798201391670,'AGENT_MESSAGE_END','{"content":[{"type":"thinking","thinking":"Reading the prompt. It calls for the /fail script."},{"type":"text","text":""}],"model":{"provider":"scripted","model_id":"careful"},"usage":{"input":0,"output":0,"cache_read":0,"cache_write":0,"total":0,"cost":0.0},"stop_reason":"error","error_message":"the scripted model failed, as it was asked to"}','01a2ad27-ba32-741a-9f33-92d5e24f673a','01a2ad27-ba29-797b-bc49-85c2ce35e82b','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(35,'01a2ad27-ba3a-7818-8fac-5eb54ac1c510','ws_default','local_runtime','coder_agent',1798201391674,'AGENT_TURN_END','{"tool_calls_count":0}','01a2ad27-ba36-71b6-a5fa-3343bf37b2b8','01a2ad27-ba29-797b-bc49-85c2ce35e82b','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(36,'01a2ad27-ba3a-73d4-a105-6a9f9fe69b24','ws_default','local_runtime','coder_agent',1798201391674,'AGENT_TURN_COMPLETED','{"reason":"error","error_message":"the scripted model failed, as it was asked to"}','01a2ad27-ba36-71b6-a5fa-3343bf37b2b8','01a2ad27-ba29-797b-bc49-85c2ce35e82b','01a2ad27-b7fb-73c7-a512-79ecf15e801a',1,NULL);
INSERT INTO "events" VALUES(37,'01a2ad27-baba-76b9-bb69-159f2e0b4ec8','ws_default','local_runtime','user',1798201391803,'USER_MESSAGE','{"content":"/long","attachments":[]}',NULL,NULL,'01a2ad27-b8cb-75c9-949c-10d524df190d',1,NULL);
INSERT INTO "events" VALUES(38,'01a2ad27-bacf-70fb-8148-19254f409d1c','ws_default','local_runtime','user',1798201391823,'USER_FOLLOWUP_QUEUED','{"content":"steering that was waiting","attachments":[]}',NULL,NULL,'01a2ad27-b8cb-75c9-949c-10d524df190d',1,NULL);
CREATE TABLE sessions (
    id TEXT PRIMARY KEY,
    parent_id TEXT,
    cwd TEXT NOT NULL,
    model TEXT NOT NULL,
    thinking TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    settled_at INTEGER NOT NULL,
    title TEXT,
    unread INTEGER NOT NULL,
    cost REAL NOT NULL,
    context_tokens INTEGER,
    open_run TEXT
);
INSERT INTO "sessions" VALUES('01a2ad27-b7fb-73c7-a512-79ecf15e801a.call_5c97624aeab6481e','01a2ad27-b7fb-73c7-a512-79ecf15e801a','/project','scripted/careful','medium',1798201391550,1798201391555,'Look into this, and report back.',1,0.0,33,NULL);
INSERT INTO "sessions" VALUES('01a2ad27-b7fb-73c7-a512-79ecf15e801a',NULL,'/project','scripted/careful','medium',1798201391099,1798201391674,'Grüße, it''s “quoted”',0,0.0,19,NULL);
INSERT INTO "sessions" VALUES('01a2ad27-b8cb-75c9-949c-10d524df190d',NULL,'/project','scripted/quick','medium',1798201391307,1798201391307,'/long',0,0.0,NULL,'01a2ad27-baba-76b9-bb69-159f2e0b4ec8');
CREATE INDEX events_by_thread ON events (thread_id, sequence);
CREATE INDEX sessions_listed ON sessions (settled_at, id) WHERE title IS NOT NULL AND parent_id IS NULL;
CREATE INDEX sessions_unfinished ON sessions (id) WHERE open_run IS NOT NULL;
COMMIT;
PRAGMA application_id = 1398229330;
PRAGMA user_version = 1;
PRAGMA journal_mode = WAL;
