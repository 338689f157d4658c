import cors from "cors";
import dotenv from "dotenv";
import express from "express";
import { rateLimit } from "express-rate-limit";
import helmet from "helmet";
import jwt from "jsonwebtoken";
import pg from "pg";
import pino from "pino";
import { z } from "zod";
import { answer, embed } from "./models";

dotenv.config();
const log = pino();
const pool = new pg.Pool({ connectionString: process.env.DATABASE_URL });
const Question = z.object({ text: z.string().min(1) });

const app = express();
app.use(helmet(), cors(), rateLimit({ limit: 100 }), express.json());
app.post("/ask", async (request, response) => {
  const user = jwt.verify(request.get("authorization") ?? "", process.env.SECRET!);
  const { text } = Question.parse(request.body);
  const { rows } = await pool.query("select body from notes order by embedding <-> $1 limit 5", [await embed(text)]);
  log.info({ user }, "asked");
  response.json(await answer(text, rows));
});
app.listen(3000);
